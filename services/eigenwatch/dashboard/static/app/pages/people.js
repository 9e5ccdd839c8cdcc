import { api } from "../../public/api.js";
import { h, show } from "../dom.js";
import { ago, count, number } from "../format.js";
import { button, complain, empty, heading } from "../parts/basics.js";
import { enrol } from "../parts/enrol.js";
import { personFace } from "../parts/face.js";
import { moreButton } from "../parts/paging.js";
import { session } from "../session.js";

const personCard = (person) =>
  h(
    "a.card.person",
    { href: `#/people/${person.id}` },
    personFace(person.id),
    h("strong", {}, person.name),
    h("small", {}, person.last_seen ? `Seen ${ago(person.last_seen)}` : "Not seen yet"),
    h("small", {}, `${count(person.photos, "photo")} · ${number(person.learned)} learned`),
  );

export async function peoplePage({ reload }) {
  const [list, below] = [h("div.people"), h("div")];
  const search = h("input.search", { type: "search", placeholder: "Search by name", "aria-label": "Search by name" });
  const add = (label, look) => session.isAdmin && button(label, async () => (await enrol()) && reload(), look);

  async function load() {
    const query = { search: search.value, limit: 60 };
    const page = await api.get("people", query);
    if (search.value !== query.search) return;
    show(list, page.items.map(personCard));
    if (page.items.length)
      show(
        below,
        moreButton(page, "people", query, (items) => list.append(...items.map(personCard))),
      );
    else if (query.search) show(below, empty("Nobody has that name"));
    else
      show(
        below,
        empty(
          "Nobody is enrolled",
          "One photo of each person is enough to start. For a folder of people, use `eigenwatch enroll DIR`.",
          add("Enrol the first person"),
        ),
      );
  }

  await load();
  search.addEventListener("input", () => load().catch(complain));
  return [
    heading(
      "People",
      "Only the people enrolled here are ever named",
      list.children.length > 0 && search,
      add("Enrol a person", ".primary"),
    ),
    list,
    below,
  ];
}
