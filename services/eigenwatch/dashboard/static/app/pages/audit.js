import { api } from "../../public/api.js";
import { h, show } from "../dom.js";
import { moment, sentence } from "../format.js";
import { complain, empty, field, heading, row, select, table } from "../parts/basics.js";
import { moreButton } from "../parts/paging.js";

const COLUMNS = ["When", "Who", "Action", "Subject", "Detail"];
const ACTIONS = [
  ["enrol", "rename", "merge", "consent", "remove sample", "export", "forget"],
  ["confirm", "reject", "dismiss", "retrain", "rollback", "change weights", "save camera", "remove camera"],
  ["add user", "set role", "set password", "unlock", "remove user", "add token", "remove token", "backup", "restore"],
].flat();

const withNames = (text, names) =>
  text.split(/\b([0-9a-f]{16,})\b/).map((part, index) => {
    if (index % 2 === 0) return part;
    return names[part] ? h("bdi", { title: part }, names[part]) : h("code", {}, part);
  });

const cells = ({ at, actor, action, subject, detail, names }) => [
  moment(at),
  withNames(actor.replace(/^user /, "").replace(/^uid /, "command line, uid "), names),
  sentence(action),
  withNames(subject, names),
  withNames(detail ?? "", names),
];

export async function auditPage({ query }) {
  const list = h("div");
  let wanted = query;

  async function load(filter) {
    wanted = filter;
    const page = await api.get("audit", filter);
    if (wanted !== filter) return; // a later choice is on its way
    const log = table(COLUMNS, page.items.map(cells));
    const more = moreButton(page, "audit", filter, (items) =>
      log.tBodies[0].append(...items.map((entry) => row(COLUMNS, cells(entry)))),
    );
    show(list, page.items.length ? [log, more] : nothing(filter));
  }

  function onchange() {
    const filter = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `#/audit?${new URLSearchParams(filter)}`);
    load(filter).catch(complain);
  }

  const date = (label, name) => field(label, { name, type: "date", max: "8999-12-31", value: query[name] });
  const form = h(
    "form.filters",
    { onchange, onsubmit: (event) => event.preventDefault() },
    field("Who", { name: "who", placeholder: "A user or token", maxlength: 100, value: query.who }),
    select("Action", "action", [["", "Any"], ...ACTIONS.map((action) => [action, sentence(action)])], query.action),
    date("From", "since"),
    date("Until", "until"),
  );
  await load(query);
  return [heading("Audit log", "Who did what. Somebody who is forgotten leaves no name here."), form, list];
}

const nothing = (filter) =>
  Object.keys(filter).length
    ? empty("Nothing matches", "Try a wider filter.")
    : empty(
        "Nothing has been done yet",
        "Enrolling, correcting, exporting, forgetting and rolling back are all recorded.",
      );
