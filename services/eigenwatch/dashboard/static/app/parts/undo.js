// Saying what was done, with the offer to undo it.

import { api } from "../../public/api.js";
import { button, toast } from "./basics.js";

export async function undo(change) {
  const { summary } = await api.post(`changes/${change}/undo`);
  toast(`Undone: ${summary}.`);
  dispatchEvent(new Event("moved-on"));
}

/** Waits for a call to the API, and gives its answer or true. */
export async function report(call, outcome) {
  const answer = await call;
  toast(outcome, answer?.change && button("Undo", () => undo(answer.change), ".small", { "aria-keyshortcuts": "U" }));
  return answer ?? true;
}
