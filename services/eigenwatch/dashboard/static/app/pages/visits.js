import { address, api } from "../../public/api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { button, empty, heading, link, select } from "../parts/basics.js";
import { filteredList, periodFields } from "../parts/filters.js";
import { allPeople, moreButton } from "../parts/paging.js";
import { cardUpdates, visitCard } from "../parts/visit.js";
import { listen } from "../stream.js";

const PAGE = 48;
const VERDICTS = [
  ["", "Any"],
  ["named", "Named"],
  ["unknown", "Unknown"],
  ["unusable", "No clear face"],
];

const matches = (visit, { since, until, ...same }) =>
  Object.entries(same).every(([key, value]) => visit[key] === value) &&
  !(Date.parse(visit.start) < Date.parse(since) || Date.parse(visit.start) >= Date.parse(until));

/** A choice in the address that is no longer offered still filters, so the menu shows it. */
const including = (options, chosen, label = chosen) =>
  !chosen || options.some(([value]) => value === chosen) ? options : [...options, [chosen, label]];

export async function visitsPage({ query, signal }) {
  const [people, cameras] = await Promise.all([allPeople(), api.get("visits/cameras")]);
  const csv = h("a.button", { download: true }, "Export CSV");
  const fresh = button("", () => refresh(), ".small.fresh", { hidden: true });
  const arrived = new Set();
  let [wanted, cards] = [null, h("div")];

  function onchange(filter) {
    [wanted, fresh.hidden, csv.hidden] = [filter, true, !filter];
    csv.href = address("visits.csv", { ...filter, zone: Intl.DateTimeFormat().resolvedOptions().timeZone });
    arrived.clear();
  }

  async function load(filter) {
    const page = await api.get("visits", { ...filter, limit: PAGE });
    const mine = h("div.visits", {}, page.items.map(visitCard));
    if (filter === wanted) cards = mine;
    const add = (items) => mine.append(...items.map(visitCard));
    return page.items.length ? [mine, moreButton(page, "visits", { ...filter, limit: PAGE }, add)] : nothing(filter);
  }

  function announce(visit) {
    const shown = [...cards.children].map((card) => card.visit);
    const isBelow = shown.length >= PAGE && Date.parse(visit.start) < Date.parse(shown.at(-1).start);
    if (!wanted || !matches(visit, wanted) || isBelow || shown.some(({ id }) => id === visit.id)) return;
    fresh.textContent = `Show ${count(arrived.add(visit.id).size, "new visit")}`;
    fresh.hidden = false;
  }

  const names = including([["", "Anybody"], ...people.map(({ id, name }) => [id, name])], query.person, "Somebody gone");
  const places = including([["", "Any"], ...cameras.items.map((name) => [name, name])], query.camera);
  const fields = [
    select("Person", "person", names, query.person),
    select("Camera", "camera", places, query.camera),
    select("Verdict", "verdict", VERDICTS, query.verdict),
    periodFields(query),
  ];
  const { form, list, refresh } = await filteredList("visits", fields, load, onchange);
  listen(signal, {
    arrival: announce,
    revision: (visit) => {
      cardUpdates(cards).revision(visit);
      announce(visit);
    },
    removal: (visit) => cardUpdates(cards).removal(visit),
    reset: refresh,
  });
  return [heading("Visits", "Who passed, and why they got a name or not", fresh, csv), form, list];
}

function nothing(filter) {
  if (Object.keys(filter).length)
    return empty("No visits match", "Try a wider filter.", link("Clear the filters", "#/visits"));
  return empty(
    "No visits yet",
    "A visit is recorded when a face passes a camera.",
    link("Check the cameras", "#/live"),
  );
}
