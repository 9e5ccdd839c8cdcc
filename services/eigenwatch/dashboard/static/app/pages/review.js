import { api } from "../../public/api.js";
import { every, h, show } from "../dom.js";
import { ago, count, moment } from "../format.js";
import { actions, button, empty, heading, link, section } from "../parts/basics.js";
import { personFace, pick, picked, visitFace } from "../parts/face.js";
import { sayNo, sayNotAFace, sayWho, sayYes } from "../parts/verdicts.js";
import { session } from "../session.js";

const UP_NEXT = 6;
const FEW = 3;
const question = (group) => (group.person ? `Is this ${group.name}?` : "Who is this?");

export async function reviewPage({ query, signal }) {
  const [lead, desk] = [h("span"), h("div.desk", { tabindex: "-1", "aria-live": "polite" })];
  let [position, isWaiting] = [Number(query.skipped) || 0, true];

  async function load() {
    const queue = await api.get("review", { limit: UP_NEXT + 1, after: position });
    if (!queue.items.length && position) return moveBy(-position);
    isWaiting = !queue.items.length;
    lead.textContent = queue.total
      ? `Question ${position + 1} of ${queue.total}. Every answer teaches the site.`
      : "Doubtful visits, and unknown faces that keep coming back";
    const [first, ...rest] = queue.items;
    if (first)
      show(
        desk,
        groupCard(
          first,
          () => moveBy(0),
          () => moveBy(1),
        ),
        upNext(rest, moveBy),
      );
    else
      show(
        desk,
        empty(
          "Nothing to review",
          "Near misses and strangers who keep coming back collect here.",
          link("See all visits", "#/visits"),
        ),
      );
  }

  async function moveBy(steps) {
    position += steps;
    // An undone answer's question then returns in its place.
    if (!signal.aborted) history.replaceState(null, "", position ? `#/review?skipped=${position}` : "#/review");
    await load();
    if (desk.getBoundingClientRect().top < 0) scrollTo(0, 0);
    if (desk.isConnected && !desk.contains(document.activeElement)) desk.focus({ preventScroll: true });
  }

  addEventListener(
    "keydown",
    (event) => {
      if (
        event.repeat ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        document.querySelector("dialog, .desk [aria-busy]")
      )
        return;
      const chosen = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
        (each) => each.ariaKeyShortcuts === event.key.toUpperCase(),
      );
      if (chosen) event.preventDefault();
      chosen?.click();
    },
    { signal },
  );

  // Ungrouped visits would each be a question of their own, so wait a little for the groups.
  for (let tries = 0; tries < 10 && (await api.get("review", { limit: 1 })).ungrouped > FEW; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  await load();
  every(signal, 3, async () => isWaiting && load()); // a question never changes while it is being answered
  return [heading("Review", lead, session.isAdmin && link("Recent changes", "#/changes")), desk];
}

function groupCard(group, answered, skip) {
  const picks = group.visits.map((visit) =>
    pick({ disabled: !session.isAdmin }, true, [visitFace(visit), h("small", {}, moment(visit.start))]),
  );
  const keyed = (key, label, action, look) =>
    button([label, h("kbd", { "aria-hidden": "true" }, key)], action, look, { "aria-keyshortcuts": key });
  const answer = (key, label, give, look) =>
    keyed(
      key,
      label,
      async () => {
        if (await give(picked(group.visits, picks), group.person, group.name)) await answered();
      },
      look,
    );
  const cameras = [...new Set(group.visits.map((visit) => visit.camera))].join(", ");
  const shown = group.count > picks.length ? `, the latest ${picks.length} shown` : "";
  return h(
    "article.card.padded.question",
    {},
    h(
      "header",
      {},
      h("h2", {}, question(group)),
      h("p.soft", {}, `${count(group.count, "visit")}${shown} · last seen ${ago(group.visits[0].start)} · ${cameras}`),
    ),
    h(
      "div.lineup",
      {},
      group.person && h("figure.pick", {}, personFace(group.person), h("small", {}, "Enrolled photo")),
      h("div.faces.large", {}, picks),
    ),
    h(
      "small",
      {},
      session.isAdmin
        ? picks.length > 1 && "Your answer covers the framed faces. Select one to leave it out."
        : "An admin can answer.",
    ),
    actions(
      session.isAdmin && [
        group.person && [answer("Y", "Yes", sayYes, ".primary"), answer("N", "Not this person", sayNo)],
        answer("A", "Name…", sayWho, group.person ? "" : ".primary"),
        answer("X", "Not a face", sayNotAFace, ".danger"),
      ],
      keyed("S", "Skip", skip),
    ),
  );
}

function upNext(groups, moveBy) {
  const entry = (group, index) =>
    button(
      [
        visitFace(group.visits[0]),
        h("span.about", {}, h("strong", {}, question(group)), h("small", {}, count(group.count, "visit"))),
      ],
      () => moveBy(index + 1),
      ".next",
    );
  return groups.length > 0 && section("Up next", null, h("div.arrivals", {}, groups.map(entry)));
}
