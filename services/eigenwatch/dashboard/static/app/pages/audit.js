import { api } from "../../public/api.js";
import { h } from "../dom.js";
import { sentence } from "../format.js";
import { empty, field, heading, row, select, table, when } from "../parts/basics.js";
import { filteredList, periodFields } from "../parts/filters.js";
import { moreButton } from "../parts/paging.js";

const COLUMNS = ["When", "Who", "Action", "Subject", "Detail"];
const ACTIONS = [
  ["enrol", "rename", "merge", "consent", "remove sample", "move samples", "export", "forget"],
  ["confirm", "reject", "dismiss", "undo"],
  ["retrain", "rollback", "change weights", "save camera", "remove camera"],
  ["add user", "set role", "set password", "unlock", "remove user", "add token", "remove token", "backup", "restore"],
].flat();

const withNames = (text, names) =>
  text.split(/\b([0-9a-f]{16,})\b/).map((part, index) => {
    if (index % 2 === 0) return part;
    return names[part] ? h("bdi", { title: part }, names[part]) : h("code", {}, part);
  });

const cells = ({ at, actor, action, subject, detail, names }) => [
  when(at),
  withNames(actor.replace(/^user /, "").replace(/^uid /, "command line, uid "), names),
  sentence(action),
  withNames(subject, names),
  withNames(detail ?? "", names),
];

async function entries(filter) {
  const page = await api.get("audit", filter);
  const log = table(COLUMNS, page.items.map(cells));
  const more = moreButton(page, "audit", filter, (items) =>
    log.tBodies[0].append(...items.map((entry) => row(COLUMNS, cells(entry)))),
  );
  return page.items.length ? [log, more] : nothing(filter);
}

export async function auditPage({ query }) {
  const fields = [
    field("Who", { name: "who", placeholder: "A user or token", maxlength: 100, value: query.who }),
    select("Action", "action", [["", "Any"], ...ACTIONS.map((action) => [action, sentence(action)])], query.action),
    periodFields(query),
  ];
  const { form, list } = await filteredList("audit", fields, entries);
  return [heading("Audit log", "Who did what. Somebody who is forgotten leaves no name here."), form, list];
}

const nothing = (filter) =>
  Object.keys(filter).length
    ? empty("Nothing matches", "Try a wider filter.")
    : empty(
        "Nothing has been done yet",
        "Enrolling, correcting, exporting, forgetting and rolling back are all recorded.",
      );
