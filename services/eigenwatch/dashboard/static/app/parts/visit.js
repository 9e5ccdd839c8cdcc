// One visit: its card, and the dialog in which it is corrected.

import { api } from "../../public/api.js";
import { h } from "../dom.js";
import { moment, sentence } from "../format.js";
import { session } from "../session.js";
import { actions, button, chip, facts, when, whileBusy } from "./basics.js";
import { ask } from "./dialog.js";
import { visitFace, visitPicture } from "./face.js";
import { sayNo, sayNotAFace, sayWho, sayYes } from "./verdicts.js";

const NOTES = { rejudged: "named later", operator: "reviewed" };
const UNNAMED = { unknown: "Unknown", unusable: "No clear face" };
const who = (visit) => visit.name ?? (visit.stranger ? "Stranger" : UNNAMED[visit.verdict]);

/** The score as a bar, with the threshold as a tick at its middle. */
function gauge(visit) {
  if (!(visit.threshold > 0) || visit.authority === "operator") return null;
  const filled = Math.min(1, Math.max(0.02, visit.score / visit.threshold / 2));
  return h("span.gauge", { "data-tone": visit.verdict, "--filled": filled, "aria-hidden": "true" });
}

function summary(visit) {
  const note = visit.ended ? (visit.person || visit.authority === "operator") && NOTES[visit.authority] : "in view";
  return h(
    "span.about",
    {},
    h("span.who", {}, h("strong", {}, who(visit)), note && chip(note, visit.ended ? null : "named")),
    h("small", {}, h("bdi", {}, visit.camera), " · ", when(visit.start)),
    gauge(visit),
    h("small", {}, sentence(visit.reason)),
  );
}

/** The card's `visit` is what it shows, and its `update` shows a later revision in place. */
export function visitCard(first) {
  const frame = visitFace(first);
  const card = h(
    "button.card.visit",
    { type: "button", "data-id": first.id, onclick: () => whileBusy(card, () => openVisit(card.visit)) },
    frame,
    summary(first),
  );
  card.visit = first;
  card.update = (visit) => {
    card.visit = visit;
    card.lastChild.replaceWith(summary(visit));
    frame.dataset.tone = visit.verdict;
    if (frame.firstChild) frame.firstChild.src = visitPicture(visit) || ""; // the old one stays until this has loaded
  };
  return card;
}

function details(visit, likely) {
  const seconds = (new Date(visit.end) - new Date(visit.start)) / 1000;
  return facts([
    ["Why", [sentence(visit.reason), gauge(visit)]],
    likely.person && [visit.person ? "Person" : "Closest to", h("a", { href: `#/people/${likely.person}` }, likely.name)],
    ["Seen", [h("bdi", {}, visit.camera), `, ${moment(visit.start)}, for ${seconds.toFixed(1)}\u00a0s`]],
    ["Judged by", visit.authority === "operator" ? "An operator" : `Model ${visit.model}`],
  ]);
}

/** Opens before the suggestion has come, so that Back always has a dialog to close. */
async function openVisit(visit) {
  const known = details(visit, visit);
  const closeup = h("div.closeup", {}, visitFace(visit, "The best picture of the face"), known);
  let finish;
  const body = (given) => {
    finish = given;
    return closeup;
  };
  ask({ title: who(visit), closesOnBack: true, body });
  const likely = visit.person || !visit.nearest ? visit : await api.get(`visits/${visit.id}/suggestion`);
  known.replaceWith(details(visit, likely));
  if (session.isAdmin) closeup.after(corrections(visit, likely, finish));
}

function corrections(visit, { person, name }, finish) {
  const choice = (label, give, look) => button(label, async () => (await give()) && finish(), look);
  return actions(
    person && choice(`Yes, it is ${name}`, () => sayYes([visit], person, name), ".wraps"),
    person && choice("Not this person", () => sayNo([visit], person, name)),
    choice("Name…", () => sayWho([visit])),
    choice("Not a face", () => sayNotAFace([visit]), ".danger"),
  );
}

/** Keeps the cards in `list` current. Add these handlers to the stream. */
export function cardUpdates(list) {
  const cards = (test) => [...list.children].filter((card) => test(card.visit));
  return {
    revision: (visit) =>
      cards((old) => old.id === visit.id && old.revision < visit.revision).forEach((card) => card.update(visit)),
    removal: ({ id }) => cards((old) => old.id === id).forEach((card) => card.remove()),
  };
}
