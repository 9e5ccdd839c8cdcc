import { api } from "../../public/api.js";
import { button } from "./basics.js";

/** A button that passes each further page of a list to `add`, and goes when there are none. */
export function moreButton(firstPage, path, query, add) {
  let after = firstPage.next;
  const element = button(
    "Show more",
    async () => {
      const page = await api.get(path, { ...query, after });
      add(page.items);
      after = page.next;
      element.hidden = !after;
    },
    ".more",
    { hidden: !after },
  );
  return element;
}

export async function allPeople() {
  const people = [];
  for (let after = ""; after !== null;) {
    const page = await api.get("people", { limit: 500, after });
    people.push(...page.items);
    after = page.next;
  }
  return people;
}
