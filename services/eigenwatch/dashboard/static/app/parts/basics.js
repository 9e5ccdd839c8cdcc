// The small parts that every page is made of.

import { h, prose } from "../dom.js";

export function toast(text, isBad = false) {
  const element = h(isBad ? "p.toast.bad" : "p.toast", {}, text);
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), isBad ? 10000 : 4000);
}

/** A button that shows it is busy while `action` runs, and reports a failure. */
export function button(label, action, look = "", attributes = {}) {
  const element = h(`button.button${look}`, { type: "button", ...attributes }, label);
  element.addEventListener("click", async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true"; // disabling it would lose the keyboard's place
    try {
      await action();
    } catch (error) {
      toast(error.message, true);
    }
    element.ariaBusy = null;
  });
  return element;
}

export const link = (label, href, look = "") => h(`a.button${look}`, { href }, label);
export const actions = (...buttons) => h("div.actions", {}, buttons);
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
