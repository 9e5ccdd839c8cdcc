import { api } from "../../public/api.js";
import { h } from "../dom.js";
import { moment, sentence } from "../format.js";
import { empty, heading, row, table } from "../parts/basics.js";
import { moreButton } from "../parts/paging.js";

const COLUMNS = ["When", "Who", "Action", "Subject"];

const withNames = (text, names) =>
  text.split(/\b([0-9a-f]{16,})\b/).map((part, index) => {
    if (index % 2 === 0) return part;
    return names[part] ? h("bdi", { title: part }, names[part]) : h("code", {}, part);
  });

const cells = ({ at, actor, action, subject, names }) => [
  moment(at),
  withNames(actor.replace(/^user /, "").replace(/^uid /, "command line, uid "), names),
  sentence(action),
  withNames(subject, names),
];

export async function auditPage() {
  const page = await api.get("audit");
  const log = table(COLUMNS, page.items.map(cells));
  const more = moreButton(page, "audit", {}, (items) =>
    log.tBodies[0].append(...items.map((entry) => row(COLUMNS, cells(entry)))),
  );
  return [
    heading("Audit log", "Who did what. It stores ids, so somebody who is forgotten leaves no name here."),
    page.items.length
      ? [log, more]
      : empty(
          "Nothing has been done yet",
          "Enrolling, correcting, exporting, forgetting and rolling back are all recorded.",
        ),
  ];
}
