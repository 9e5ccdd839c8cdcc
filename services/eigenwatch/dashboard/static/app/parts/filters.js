// A list under a form of filters. What is listed is always what the form says, or the reason why it cannot be.

import { h, show } from "../dom.js";
import { localInput } from "../format.js";
import { button, empty, field, select } from "./basics.js";

const PERIODS = { Today: [0, 0], Yesterday: [1, 1], "Last 7 days": [6, 0], "Last 30 days": [29, 0] };
const CHOSEN = "Chosen days";
const BOUNDS = { since: "From", until: "Until" };

function daysAgo(days) {
  const date = new Date();
  date.setDate(date.getDate() - days);
  return localInput(date).slice(0, 10);
}

/** A day without a time is all of that day. */
function instant(bound, text) {
  const date = new Date(text.includes("T") ? text : `${text}T00:00`);
  if (bound === "until" && !text.includes("T")) date.setDate(date.getDate() + 1);
  return date.toISOString();
}

/** Days by name, or a first and a last day, each of which can then be given a time. */
export function periodFields(query) {
  const names = [["", "Any time"], ...[...Object.keys(PERIODS), CHOSEN].map((name) => [name, name])];
  const period = select("When", null, names);
  const bounds = Object.entries(BOUNDS).map(([name, label]) => {
    const [date, time] = (query[name]?.includes("T") ? localInput(query[name]) : (query[name] ?? "")).split("T");
    const day = field(label, { name, type: "date", min: "1971-01-01", max: "8999-12-30", value: date });
    const clock = field(name === "since" ? "Start time" : "End time", { name: `${name}T`, type: "time", value: time });
    return { day, clock };
  });
  const fields = h("div.period", { onchange: follow }, period, bounds.map(Object.values));

  function follow(event) {
    const picked = event?.target === period.control ? period.control.value : CHOSEN;
    for (const [index, { day, clock }] of bounds.entries()) {
      if (picked !== CHOSEN) [day.control.value, clock.control.value] = [picked && daysAgo(PERIODS[picked][index]), ""];
      clock.hidden = !day.control.value;
    }
    if (event?.target === period.control) return;
    const shown = bounds.map(({ day, clock }) => day.control.value && day.control.value + clock.control.value);
    const named = Object.keys(PERIODS).find((name) => `${PERIODS[name].map(daysAgo)}` === `${shown}`);
    period.control.value = named ?? (shown.some(Boolean) ? CHOSEN : "");
  }

  follow();
  return fields;
}

function chosenIn(form) {
  const values = Object.fromEntries(new FormData(form));
  for (const bound of Object.keys(BOUNDS)) {
    if (values[bound] && values[`${bound}T`]) values[bound] += `T${values[`${bound}T`]}`;
    delete values[`${bound}T`];
  }
  return Object.entries(values).filter(([, value]) => value);
}

const queryOf = (chosen) =>
  Object.fromEntries(chosen.map(([key, value]) => [key, key in BOUNDS ? instant(key, value) : value]));

/** `load` gets the API's query and gives the list's elements. `onchange` gets it first, or null if the form is wrong. */
export async function filteredList(page, fields, load, onchange) {
  const form = h("form.filters", { onchange: refresh, onsubmit: (event) => event.preventDefault() }, fields);
  const list = h("div.stack");
  let latest;

  async function contents() {
    const wrong = form.querySelector(":invalid");
    const query = wrong ? null : queryOf(chosenIn(form));
    onchange?.(query);
    if (wrong) return empty(`“${wrong.labels[0].firstChild.data}” is not complete`, wrong.validationMessage);
    if (form.isConnected) history.replaceState(null, "", `#/${page}?${new URLSearchParams(chosenIn(form))}`);
    return load(query);
  }

  async function refresh() {
    list.ariaBusy = "true";
    const mine = (latest = contents().catch((error) => empty(error.message, "", button("Try again", refresh))));
    const elements = await mine;
    if (latest !== mine) return; // a later choice is on its way
    list.ariaBusy = null;
    show(list, elements);
  }

  show(list, await contents());
  return { form, list, refresh };
}
