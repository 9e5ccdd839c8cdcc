import { api } from "../../public/api.js";
import { connection } from "../connection.js";
import { every, h, show } from "../dom.js";
import { count } from "../format.js";
import { actions, button, empty, heading, link, section } from "../parts/basics.js";
import { addCamera } from "../parts/camera-form.js";
import { cameraTile } from "../parts/camera.js";
import { enrol } from "../parts/enrol.js";
import { cardUpdates, visitCard } from "../parts/visit.js";
import { session } from "../session.js";
import { listen } from "../stream.js";

const LATEST = 8;

export async function livePage({ signal, reload }) {
  const lead = h("span");
  const arrivals = arrivalList(signal);
  const [cameras, people] = await Promise.all([
    cameraWall(signal, lead, arrivals.catchUp),
    api.get("people", { limit: 1 }),
    arrivals.load(),
  ]);
  const advice = h(
    "div.card.advice",
    {},
    h(
      "p",
      {},
      h("strong", {}, "Nobody is enrolled yet. "),
      "Upload one photo of each person, or open a visit and name it.",
    ),
    actions(button("Enrol a person", async () => (await enrol()) && reload())),
  );
  return [
    heading("Live", lead, session.isAdmin && button("Add a camera", cameras.add, ".primary")),
    session.isAdmin && !people.items.length && advice,
    h("div.live", {}, cameras.wall, section("Latest visits", link("See all", "#/visits", ".small"), arrivals.list)),
  ];
}

/** `changed` is called when a camera comes, goes or is renamed. */
async function cameraWall(signal, lead, changed) {
  const wall = h("div.wall");
  let [tiles, cameras] = [null, []];
  const keyOf = ({ id, name, editable }) => JSON.stringify([id, name, editable]);
  const add = async () => (await addCamera()) && refresh();
  const advice = session.isAdmin
    ? "Add a camera’s RTSP address, and its picture and its visitors appear here."
    : "An admin can add one.";

  async function refresh() {
    const { items } = await api.get("cameras");
    cameras = items;
    if (tiles?.size === items.length && items.every((camera) => tiles.has(keyOf(camera)))) {
      for (const camera of items) tiles.get(keyOf(camera)).update(camera);
    } else {
      if (tiles) changed();
      tiles = new Map(items.map((camera) => [keyOf(camera), cameraTile(camera, refresh)]));
      show(
        wall,
        items.length
          ? [...tiles.values()]
          : empty("No cameras yet", advice, session.isAdmin && button("Add your first camera", add)),
      );
    }
    const up = items.filter((camera) => camera.state === "up").length;
    lead.textContent = items.length
      ? `${up} of ${count(items.length, "camera")} up`
      : "Your cameras, and who passes them";
  }

  function doubt() {
    for (const camera of cameras) tiles.get(keyOf(camera)).update({ ...camera, state: "unknown" });
    lead.textContent = "The cameras’ state is not known";
  }

  await refresh();
  every(signal, 2, () => refresh().catch(doubt));
  connection.addEventListener("lost", doubt, { signal });
  return { wall, add };
}

function arrivalList(signal) {
  const list = h("div.arrivals", {
    role: "log",
    "aria-label": "Latest visits",
    "data-empty": "Visits appear here as they happen.",
  });
  const updates = cardUpdates(list);

  function arrival(visit) {
    const cards = [...list.children];
    if (cards.some((card) => card.visit.id === visit.id)) return updates.revision(visit);
    list.insertBefore(
      visitCard(visit),
      cards.find((card) => Date.parse(card.visit.start) <= Date.parse(visit.start)) ?? null,
    );
    list.children[LATEST]?.remove();
  }

  async function load() {
    const before = [...list.children];
    const { items } = await api.get("visits", { limit: LATEST });
    for (const card of before) {
      const now = items.find(({ id }) => id === card.visit.id);
      if (!now) card.remove();
      else if (now.revision >= card.visit.revision) card.update(now); // a rename is no revision
    }
    items.forEach(arrival);
  }

  const catchUp = () => load().catch(() => {});
  listen(signal, { ...updates, arrival, ready: catchUp, reset: catchUp, forgotten: catchUp });
  return { list, load, catchUp };
}
