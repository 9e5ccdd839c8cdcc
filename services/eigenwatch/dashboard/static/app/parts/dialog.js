import { h } from "../dom.js";
import { actions } from "./basics.js";

/**
 * A modal form. `action` gets its values, and keeps it open with the message if it throws.
 * Resolves to what `action` gave, or true; to false if it is closed first. `body` may be a function of `finish`.
 */
export function ask({ title, body, submit, action, isDangerous = false, isWide = false }) {
  return new Promise((resolve) => {
    let outcome = false;
    const finish = (value) => {
      outcome = value ?? true;
      dialog.close();
    };
    const error = h("p.error", { role: "alert" });
    const go = submit && h(isDangerous ? "button.button.primary.danger" : "button.button.primary", {}, submit);
    const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, submit ? "Cancel" : "Close");

    async function onsubmit(event) {
      event.preventDefault();
      if (!go || go.ariaBusy === "true") return;
      go.ariaBusy = "true";
      try {
        finish(await action(Object.fromEntries(new FormData(form))));
      } catch (problem) {
        error.textContent = problem.message;
      }
      go.ariaBusy = null;
    }

    function onclose() {
      dialog.remove();
      resolve(outcome);
    }

    const content = typeof body === "function" ? body(finish) : body;
    const form = h("form", { onsubmit }, h("h2", {}, title), content, error, actions(cancel, go));
    const dialog = h(isWide ? "dialog.wide" : "dialog", { "aria-label": title, onclose }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}

export const confirmThat = (title, consequence, submit, action) =>
  ask({ title, body: h("p", {}, consequence), submit, action, isDangerous: true });
