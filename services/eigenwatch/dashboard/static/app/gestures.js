// One gesture is one answer: the second half of a double click, tap or key press reaches nothing.

const SLIP_MS = 500; // the usual limit of a double click
let [isPointing, lowering, lastKey] = [false, null, null];

/** Covers the place of the last click for a moment, so that whatever has appeared there is seen before it is hit. */
export function shield() {
  if (!isPointing) return;
  document.body.classList.add("shielded");
  clearTimeout(lowering);
  lowering = setTimeout(() => document.body.classList.remove("shielded"), SLIP_MS);
}

function onclick(event) {
  isPointing = event.detail > 0;
  if (!event.target.closest("a, button:not([data-double-click])")) return;
  document.body.style.setProperty("--clicked-x", `${event.clientX}px`);
  document.body.style.setProperty("--clicked-y", `${event.clientY}px`);
  shield();
}

function onkeydown(event) {
  isPointing = false;
  const key = event.key?.toUpperCase();
  const isShortcut = !event.target.closest("input, select, dialog") && /^[A-Z]$/.test(key);
  if (event.ctrlKey || event.metaKey || !(isShortcut || key === "ENTER")) return;
  if (event.repeat || (isShortcut && lastKey?.key === key && event.timeStamp < lastKey.at + SLIP_MS)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else lastKey = { key, at: event.timeStamp };
}

addEventListener("click", onclick, { capture: true });
addEventListener("keydown", onkeydown, { capture: true });
