import { address, api } from "../../public/api.js";
import { h } from "../dom.js";
import { button, chip, empty, heading, when } from "../parts/basics.js";
import { face } from "../parts/face.js";
import { moreButton } from "../parts/paging.js";
import { undo } from "../parts/undo.js";

const entry = ({ id, at, who, summary, undone }) =>
  h(
    "li.card.change",
    {},
    face(address(`changes/${id}/picture`)),
    h("span.about", {}, h("strong", {}, summary), h("small", {}, when(at), " · ", h("bdi", {}, who))),
    undone ? chip("undone") : button("Undo", () => undo(id), "", { "aria-label": `Undo: ${summary}` }),
  );

export async function changesPage() {
  const page = await api.get("changes");
  const list = h("ul.changes", {}, page.items.map(entry));
  return [
    heading("Recent changes", "Answers, and changes to people. Only forgetting is final."),
    page.items.length
      ? [list, moreButton(page, "changes", {}, (items) => list.append(...items.map(entry)))]
      : empty("Nothing to undo", "What you answer in Review or change in People is listed here for a while."),
  ];
}
