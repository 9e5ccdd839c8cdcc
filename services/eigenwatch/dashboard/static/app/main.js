// The shell: shows the page that the address's fragment names.

import { h, prose, show } from "./dom.js";
import { accessPage } from "./pages/access.js";
import { auditPage } from "./pages/audit.js";
import { healthPage } from "./pages/health.js";
import { livePage } from "./pages/live.js";
import { modelsPage } from "./pages/models.js";
import { peoplePage } from "./pages/people.js";
import { personPage } from "./pages/person.js";
import { reviewPage } from "./pages/review.js";
import { visitsPage } from "./pages/visits.js";
import { button, empty } from "./parts/basics.js";
import { loadSession, session } from "./session.js";
import { stream } from "./stream.js";

// A page takes { id, query, signal, reload } and gives its elements. `signal` is aborted when it is left.
const PAGES = new Map([
  ["live", livePage],
  ["visits", visitsPage],
  ["people", (context) => (context.id ? personPage : peoplePage)(context)],
  ["review", reviewPage],
  ["models", modelsPage],
  ["health", healthPage],
  ["audit", auditPage],
  ["access", accessPage],
]);
const main = document.querySelector("main");
const offline = document.getElementById("offline");
let leaving = new AbortController();

async function open({ isReload = false } = {}) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, search] = location.hash.slice(2).split("?");
  const [asked, id] = path.split("/");
  const name = PAGES.has(asked) ? asked : "live";
  const reload = () => signal.aborted || open({ isReload: true });
  for (const link of document.querySelectorAll(".rail nav a"))
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  let content;
  try {
    await loadSession();
    showSession();
    const query = Object.fromEntries(new URLSearchParams(search));
    content = await PAGES.get(name)({ id: id && encodeURIComponent(id), query, signal, reload });
  } catch (error) {
    content = [h("h1", {}, "This page cannot be shown"), empty(error.message, "", button("Try again", reload))];
  }
  if (signal.aborted) return;
  show(main, content);
  // Not the heading, which may be a name: titles stay in the browser's history.
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Eigenwatch`;
  main.focus({ preventScroll: true });
  if (!isReload) scrollTo(0, 0);
}

function showSession() {
  const notice = document.getElementById("notice");
  show(notice, prose(session.notice ?? ""));
  notice.hidden = !session.notice;
  document.querySelector("[data-admin]").hidden = !session.isAdmin;
}

stream.addEventListener("ready", () => (offline.hidden = true));
stream.addEventListener("reset", () => (offline.hidden = true));
stream.addEventListener("lost", () => loadSession().catch((error) => (offline.hidden = error.status === 401)));
addEventListener("signed-out", () => location.replace(`sign-in${location.hash}`));
addEventListener("hashchange", () => open());
document.querySelector(".skip").addEventListener("click", () => main.focus());
open();
