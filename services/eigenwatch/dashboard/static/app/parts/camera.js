// One camera's tile: its recent picture, and its state.

import { address } from "../../public/api.js";
import { h, prose, show } from "../dom.js";
import { ago, sentence } from "../format.js";
import { session } from "../session.js";
import { actions, button, chip } from "./basics.js";
import { editCamera } from "./camera-form.js";
import { aspectOf, cameraOutlines, editZones } from "./zones.js";

const TONES = { up: "named", connecting: "unknown", down: "danger" };
const WAITING = {
  up: "Waiting for a picture…",
  connecting: "Connecting…",
  ended: "The file has ended.",
  stopped: "Nothing is running this camera yet.",
};

export const stateChip = (camera) => chip(camera.state, TONES[camera.state]);

function message(camera) {
  if (camera.state !== "down") return h("p", {}, WAITING[camera.state]);
  return h(
    "p",
    {},
    h("strong", {}, prose(sentence(camera.reason))),
    h("br"),
    `Went down ${ago(camera.since)}. It keeps trying.`,
  );
}

/** The tile's `update` shows the camera's latest state in place. */
export function cameraTile(first, changed) {
  let camera;
  const edit = (label, dialog) =>
    button(label, async () => (await dialog(camera)) && changed(), ".small", {
      "aria-label": `${label}: ${first.name}`,
    });
  const picture = h("img", { alt: `Recent picture from ${first.name}` });
  const [overlay, state, note] = [h("div.overlay"), h("span"), h("small")];
  const view = h("div.view", {}, picture, overlay);
  const tools = session.isAdmin && first.editable && actions(edit("Zones", editZones), edit("Edit", editCamera));
  const tile = h(
    "article.card.camera",
    {},
    h("div.screen", {}, view),
    h("footer", {}, h("h3", { title: first.name }, first.name), state, tools),
    note,
  );
  tile.update = (latest) => {
    camera = latest;
    picture.hidden = !(camera.state === "up" && camera.has_picture);
    if (!picture.hidden) picture.src = address(`cameras/${camera.id}/picture`, { at: Date.now() });
    view.style.setProperty("--aspect", picture.hidden ? 16 / 9 : aspectOf(camera));
    show(overlay, picture.hidden ? message(camera) : cameraOutlines(camera));
    show(state, stateChip(camera));
    show(note, camera.substream_reason && `The sub-stream is not in use: ${camera.substream_reason}`);
  };
  tile.update(first);
  return tile;
}
