// Whether the server answers. A suspended server closes no connection, so only asking it can tell.

import { api, giveUpReading } from "../public/api.js";
import { stream } from "./stream.js";

const ASK_EVERY_MS = 3000;
const PATIENCE_MS = 7000;
let isAsking = false;

/** Sends `lost` and `back`. */
export const connection = Object.assign(new EventTarget(), { isLost: false });

async function check() {
  if (isAsking || document.hidden) return;
  isAsking = true;
  const timer = setTimeout(giveUpReading, PATIENCE_MS);
  const isLost = await api.get("session").then(
    () => false,
    (error) => error.isOutage,
  );
  clearTimeout(timer);
  isAsking = false;
  if (isLost === connection.isLost) return;
  connection.isLost = isLost;
  connection.dispatchEvent(new Event(isLost ? "lost" : "back"));
}

setInterval(check, ASK_EVERY_MS);
stream.addEventListener("lost", check);
addEventListener("unanswered", () => connection.isLost || check());
document.addEventListener("visibilitychange", check);
