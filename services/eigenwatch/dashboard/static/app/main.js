// The shell: shows the page that the address's fragment names.

import { connection } from "./connection.js";
import { h, prose, show } from "./dom.js";
import { moment } from "./format.js";
import { accessPage } from "./pages/access.js";
import { auditPage } from "./pages/audit.js";
import { changesPage } from "./pages/changes.js";
import { healthPage } from "./pages/health.js";
import { livePage } from "./pages/live.js";
import { modelsPage } from "./pages/models.js";
import { peoplePage } from "./pages/people.js";
import { personPage } from "./pages/person.js";
import { reviewPage } from "./pages/review.js";
import { visitsPage } from "./pages/visits.js";
import { button, empty } from "./parts/basics.js";
import { closeDialogs } from "./parts/dialog.js";
import { loadSession, session } from "./session.js";
import { reconnect } from "./stream.js";

// A page takes { id, query, signal, reload } and gives its elements. `signal` is aborted when it is left.
const PAGES = new Map([
  ["live", livePage],
  ["visits", visitsPage],
  ["people", (context) => (context.id ? personPage : peoplePage)(context)],
  ["review", reviewPage],
  ["models", modelsPage],
  ["health", healthPage],
  ["changes", changesPage],
  ["audit", auditPage],
  ["access", accessPage],
]);
// These follow the site by themselves. The others are opened again after an outage.
const FOLLOWING = ["live", "review", "models", "health"];
const RETRY_MS = 3000;
const main = document.querySelector("main");
const offline = document.getElementById("offline");
let leaving = new AbortController();
let catchesUp = false;

async function open({ isReload = false } = {}) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, search] = location.hash.slice(2).split("?");
  const [asked, id] = path.split("/");
  const name = PAGES.has(asked) ? asked : "live";
  const reload = () => signal.aborted || open({ isReload: true });
  for (const link of document.querySelectorAll(".rail nav a"))
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  let content, failure;
  try {
    await loadSession();
    showSession();
    const query = Object.fromEntries(new URLSearchParams(search));
    content = await PAGES.get(name)({ id: id && encodeURIComponent(id), query, signal, reload });
  } catch (error) {
    failure = error;
    content = refusal(error, reload);
  }
  if (signal.aborted) return;
  catchesUp = !failure && FOLLOWING.includes(name);
  if (failure?.isOutage) setTimeout(() => connection.isLost || reload(), RETRY_MS);
  show(main, content);
  // Not the heading, which may be a name: titles stay in the browser's history.
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Eigenwatch`;
  main.focus({ preventScroll: true });
  if (!isReload) scrollTo(0, 0);
}

function refusal(error, reload) {
  if (error.status === 403)
    return [h("h1", {}, "For admins only"), empty("You are signed in as a viewer", "Only an admin can see this page.")];
  const advice = error.isOutage && "It will load by itself as soon as it can.";
  return [h("h1", {}, "This page cannot be shown"), empty(error.message, advice, button("Try again", reload))];
}

function catchUp() {
  const dialog = document.querySelector("dialog[open]");
  if (dialog) dialog.addEventListener("close", catchUp, { once: true });
  else if (!catchesUp) open({ isReload: true });
}

function showSession() {
  const notice = document.getElementById("notice");
  show(notice, prose(session.notice ?? ""));
  notice.hidden = !session.notice;
  for (const link of document.querySelectorAll("[data-admin]")) link.hidden = !session.isAdmin;
}

connection.addEventListener("lost", () => (offline.hidden = false));
connection.addEventListener("back", () => {
  offline.hidden = true;
  reconnect();
  catchUp();
});
// After midnight, a time needs its date.
setInterval(() => document.querySelectorAll("time").forEach((time) => show(time, moment(time.dateTime))), 30_000);
// What is shown is out of date: a change was refused as stale, or one was undone.
addEventListener("moved-on", () => {
  closeDialogs();
  open({ isReload: true });
});
addEventListener("signed-out", () => location.replace(`sign-in${location.hash}`));
addEventListener("hashchange", () => open());
document.querySelector(".skip").addEventListener("click", () => main.focus());
open();
