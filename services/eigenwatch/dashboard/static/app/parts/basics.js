// The small parts that every page is made of.

import { h, prose } from "../dom.js";
import { moment } from "../format.js";
import { shield } from "../gestures.js";

function showToast(element, seconds) {
  const leave = () => (element.matches(":hover, :focus-within") ? setTimeout(leave, 1000) : element.remove());
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(leave, seconds * 1000);
}

/** Says what was done. `offer` is a `button`, such as Undo, and keeps the message up for longer. */
export const toast = (text, offer) => showToast(h("div.toast", {}, h("p", {}, text), offer), offer ? 12 : 4);
export const complain = (error) => showToast(h("div.toast.bad", {}, h("p", {}, error.message)), 10);

/** Runs `action` unless this button or one beside it is busy, and reports a failure where it will be seen. */
export async function whileBusy(element, action) {
  if (element.ariaBusy || element.closest(".actions")?.querySelector("[aria-busy]")) return;
  const alert = element.closest("dialog")?.querySelector("form > .error");
  alert?.replaceChildren();
  element.ariaBusy = "true"; // disabling it would lose the keyboard's place
  try {
    await action();
  } catch (error) {
    if (element.closest("dialog")?.open) {
      alert.textContent = error.message;
      alert.scrollIntoView({ block: "nearest" });
    } else complain(error);
  }
  element.ariaBusy = null;
  shield();
}

export function button(label, action, look = "", attributes = {}) {
  const onclick = () => whileBusy(element, action);
  const element = h(`button.button${look}`, { type: "button", onclick, ...attributes }, label);
  return element;
}

export const link = (label, href, look = "") => h(`a.button${look}`, { href }, label);
export const actions = (...buttons) => h("div.actions", {}, buttons);
export const when = (time) => h("time", { datetime: time }, moment(time));
export const chip = (text, tone) => h("span.chip", { "data-tone": tone }, text);

export const heading = (title, lead, ...buttons) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p.soft", {}, lead)), actions(buttons));

export const section = (title, aside, ...content) =>
  h("section", {}, h("header.subheading", {}, h("h2", {}, title), aside), content);

export const empty = (title, advice, ...buttons) =>
  h("div.empty", {}, h("h2", {}, title), advice && h("p.soft", {}, prose(advice)), actions(buttons));

export const field = (label, attributes, hint) =>
  h("label.field", {}, label, h("input", { autocomplete: "off", ...attributes }), hint && h("small", {}, prose(hint)));

export const select = (label, name, options, chosen) =>
  h(
    "label.field",
    {},
    label,
    h(
      "select",
      { name },
      options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
    ),
  );

export const facts = (pairs) =>
  h(
    "dl.facts",
    {},
    pairs.filter(Boolean).map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );

/** On a phone each row becomes a block, so each cell carries its column's name. */
export const row = (columns, cells) =>
  h(
    "tr",
    {},
    cells.map((cell, index) => h("td", { "data-label": columns[index] }, cell)),
  );

export const table = (columns, rows) =>
  h(
    "table.card",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        columns.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((cells) => row(columns, cells)),
    ),
  );
