// Modal forms. One that is saving cannot be closed, so the outcome of a save is always shown.

import { h } from "../dom.js";
import { actions, whileBusy } from "./basics.js";

const uppermostFirst = () => [...document.querySelectorAll("dialog[open]")].reverse();

/**
 * `action` gets the form's values, and keeps it open with the message if it throws.
 * Resolves to what `action` gave, or true; to false if it is closed first. `body` may be a function of `finish`.
 * Esc asks first if `hasChanges()`. With `closesOnBack`, the browser's Back closes it and stays on the page.
 */
export function ask({ title, body, submit, action, isDangerous, isWide, hasChanges, closesOnBack }) {
  return new Promise((resolve) => {
    let outcome = false;
    const finish = (value) => {
      outcome = value ?? true;
      dialog.close();
    };
    const isSaving = () => form.querySelector("[aria-busy]:not([data-saves-nothing])") !== null;
    const go = submit && h(isDangerous ? "button.button.primary.danger" : "button.button.primary", {}, submit);
    const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, submit ? "Cancel" : "Close");

    function onsubmit(event) {
      event.preventDefault();
      if (go && !isSaving()) whileBusy(go, async () => finish(await action(Object.fromEntries(new FormData(form)))));
    }

    // Not the `cancel` event, which a browser lets a page refuse only once.
    async function onkeydown(event) {
      if (event.key !== "Escape" || dialog !== uppermostFirst()[0] || !(isSaving() || hasChanges?.())) return;
      event.preventDefault();
      if (!isSaving() && (await confirmThat("Discard your changes?", "They have not been saved.", "Discard", () => {})))
        dialog.close();
    }

    function onclose() {
      if (!outcome && isSaving()) return dialog.showModal();
      removeEventListener("keydown", onkeydown);
      dialog.remove();
      if (closesOnBack && history.state?.isDialog) history.back();
      resolve(outcome);
    }

    const content = typeof body === "function" ? body(finish) : body;
    const error = h("p.error", { role: "alert" });
    const form = h("form", { onsubmit }, h("h2", {}, title), content, error, actions(cancel, go));
    const dialog = h(isWide ? "dialog.wide" : "dialog", { "aria-label": title, onclose }, form);
    new MutationObserver(() => (cancel.disabled = isSaving())).observe(form, {
      subtree: true,
      attributeFilter: ["aria-busy"],
    });
    if (closesOnBack) history.pushState({ isDialog: true }, "");
    addEventListener("keydown", onkeydown);
    document.body.append(dialog);
    dialog.showModal();
  });
}

export const confirmThat = (title, consequence, submit, action) =>
  ask({ title, body: h("p", {}, consequence), submit, action, isDangerous: true });

// The uppermost goes first, since the one below is busy until it has.
export const closeDialogs = () => uppermostFirst().forEach((each) => each.close());
addEventListener("popstate", closeDialogs);
