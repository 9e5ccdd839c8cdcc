import { address, api } from "../../public/api.js";
import { h, show } from "../dom.js";
import { count, localInput } from "../format.js";
import { button, complain, empty, field, heading, link, select } from "../parts/basics.js";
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

export async function visitsPage({ query, signal }) {
  const [people, cameras] = await Promise.all([allPeople(), api.get("cameras")]);
  const [list, below] = [h("div.visits"), h("div")];
  const csv = h("a.button", { download: true }, "Export CSV");
  const fresh = button("", () => load(wanted), ".small.fresh", { hidden: true });
  let [wanted, arrived] = [query, 0];

  async function load(filter) {
    wanted = filter;
    const page = await api.get("visits", { ...filter, limit: PAGE });
    if (wanted !== filter) return; // a later choice is on its way
    [arrived, fresh.hidden, csv.href] = [0, true, address("visits.csv", filter)];
    show(list, page.items.map(visitCard));
    const more = moreButton(page, "visits", { ...filter, limit: PAGE }, (items) =>
      list.append(...items.map(visitCard)),
    );
    show(below, page.items.length ? more : nothing(filter));
  }

  function onchange() {
    const chosen = [...new FormData(form)].filter(([, value]) => value);
    const filter = Object.fromEntries(
      chosen.map(([key, value]) => [
        key,
        form.elements[key].type === "datetime-local" ? new Date(value).toISOString() : value,
      ]),
    );
    history.replaceState(null, "", `#/visits?${new URLSearchParams(filter)}`);
    load(filter).catch(complain);
  }

  function arrival(visit) {
    if (wanted.until || ["person", "camera", "verdict"].some((key) => wanted[key] && wanted[key] !== visit[key]))
      return;
    fresh.textContent = `Show ${count(++arrived, "new visit")}`;
    fresh.hidden = false;
  }

  await load(query);
  // A camera that was removed, or scanned from a file, still has visits.
  const names = new Set(
    [
      ...cameras.items.map(({ name }) => name),
      ...[...list.children].map(({ visit }) => visit.camera),
      query.camera,
    ].filter(Boolean),
  );
  const time = (label, name) =>
    field(label, {
      name,
      type: "datetime-local",
      max: "8999-12-31T23:59",
      value: query[name] && localInput(query[name]),
    });
  const form = h(
    "form.filters",
    { onchange, onsubmit: (event) => event.preventDefault() },
    select("Person", "person", [["", "Anybody"], ...people.map(({ id, name }) => [id, name])], query.person),
    select("Camera", "camera", [["", "Any"], ...[...names].map((name) => [name, name])], query.camera),
    select("Verdict", "verdict", VERDICTS, query.verdict),
    time("From", "since"),
    time("Until", "until"),
  );
  listen(signal, { ...cardUpdates(list), arrival });
  return [heading("Visits", "Who passed, and why they got a name or not", fresh, csv), form, list, below];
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
