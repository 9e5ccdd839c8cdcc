// Asking whose some faces are. An enrolled person's photo is shown before anything joins them.

import { h, show } from "../dom.js";
import { field } from "./basics.js";
import { ask } from "./dialog.js";
import { personFace } from "./face.js";
import { allPeople } from "./paging.js";

const key = (name) => name.normalize().trim().replace(/\s+/g, " ").toLowerCase();

/** `action` gets the fields that tell the API who was chosen, and their name. `faces` go above the question. */
export async function askWhose({ title, faces, submit, action, except }) {
  const people = (await allPeople()).filter(({ id }) => id !== except);
  const match = (name) => people.find((person) => key(person.name) === key(name));
  const preview = h("div.recipient", { role: "status" });

  function describe(name) {
    const person = match(name);
    if (person) return [personFace(person.id), h("p", {}, h("strong", {}, person.name), " is enrolled with this photo.")];
    const advice = key(name) ? "Nobody has that name, so they will be enrolled." : "Choose somebody, or type a new name.";
    return h("p.soft", {}, advice);
  }

  const oninput = ({ target }) => show(preview, describe(target.value));
  const names = people.map((person) => h("option", { value: person.name }));
  show(preview, describe(""));
  return ask({
    title,
    body: [
      faces,
      field("Name", { name: "name", list: "names", required: true, maxlength: 100, autofocus: true, oninput }),
      h("datalist", { id: "names" }, names),
      preview,
    ],
    submit,
    action: ({ name }) => {
      const person = match(name);
      return person ? action({ person: person.id }, person.name) : action({ name, only_new: true }, name.trim());
    },
  });
}
