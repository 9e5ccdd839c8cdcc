// An operator's verdicts on visits. Each resolves to something true once it has been given.

import { api } from "../../public/api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { field, toast } from "./basics.js";
import { ask } from "./dialog.js";
import { allPeople } from "./paging.js";

async function give(verdict, visits, details, outcome) {
  await api.post(`visits/${verdict}`, { visits: visits.map((visit) => visit.id), ...details });
  toast(`${count(visits.length, "visit")} ${outcome}.`);
  return true;
}

export const sayYes = (visits, person, name) => give("confirm", visits, { person }, `confirmed as ${name}`);
export const sayNo = (visits, person, name) => give("reject", visits, { person }, `marked as not ${name}`);
export const sayNotAFace = (visits) => give("dismiss", visits, {}, "erased");

export async function sayWho(visits) {
  const people = await allPeople();
  const hint = "Choose somebody who is enrolled, or type a new name to enrol them from this face.";
  return ask({
    title: "Who is this?",
    body: [
      field("Name", { name: "name", list: "names", required: true, maxlength: 100 }, hint),
      h(
        "datalist",
        { id: "names" },
        people.map((person) => h("option", { value: person.name })),
      ),
    ],
    submit: "Save",
    action: ({ name }) => give("confirm", visits, { name }, `named ${name}`),
  });
}
