// A face in a viewfinder, whose colour is its verdict.

import { address } from "../../public/api.js";
import { h } from "../dom.js";

export function face(source, tone, description = "") {
  const picture =
    source && h("img", { src: source, alt: description, loading: "lazy", onerror: () => picture.remove() });
  return h("span.face", { "data-tone": tone }, picture);
}

export const visitPicture = (visit) =>
  visit.has_picture && address(`visits/${visit.id}/picture`, { revision: visit.revision });
export const visitFace = (visit, description) => face(visitPicture(visit), visit.verdict, description);
export const personFace = (id) => face(address(`people/${id}/picture`), "named");
export const sampleFace = (person, id, tone) => face(address(`people/${person}/samples/${id}/picture`), tone);

/** A face that is selected or left out by pressing it. */
export function pick(attributes, isSelected, content) {
  const onclick = () => (element.ariaPressed = String(element.ariaPressed !== "true"));
  const element = h("button.pick", { type: "button", "aria-pressed": `${isSelected}`, onclick, ...attributes }, content);
  return element;
}

/** The items whose `pick` is selected. */
export function picked(items, picks) {
  const chosen = items.filter((_, index) => picks[index].ariaPressed === "true");
  if (!chosen.length) throw new Error("Choose at least one face.");
  return chosen;
}
