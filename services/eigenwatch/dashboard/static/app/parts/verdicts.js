// An operator's verdicts on visits. Each resolves to something true once it has been given.

import { api } from "../../public/api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { visitFace } from "./face.js";
import { report } from "./undo.js";
import { askWhose } from "./who.js";

const FACES_SHOWN = 3;

function give(verdict, visits, details, outcome) {
  const versions = Object.fromEntries(visits.map(({ id, version }) => [id, version]));
  const call = api.post(`visits/${verdict}`, { visits: visits.map(({ id }) => id), versions, ...details });
  return report(call, `${count(visits.length, "visit")} ${outcome}.`);
}

export const sayYes = (visits, person, name) => give("confirm", visits, { person }, `confirmed as ${name}`);
export const sayNo = (visits, person, name) => give("reject", visits, { person }, `marked as not ${name}`);
export const sayNotAFace = (visits) => give("dismiss", visits, {}, "erased");

export const sayWho = (visits) =>
  askWhose({
    title: "Who is this?",
    faces: h(
      "div.faces",
      {},
      visits.slice(0, FACES_SHOWN).map((visit) => visitFace(visit)),
    ),
    submit: "Save",
    action: (who, name) => give("confirm", visits, who, `named ${name}`),
  });
