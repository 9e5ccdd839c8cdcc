// One camera's tile: its recent picture, and its state.

import { address } from "../../public/api.js";
import { h, prose, show } from "../dom.js";
import { ago, sentence } from "../format.js";
import { session } from "../session.js";
import { actions, button } from "./basics.js";
import { editCamera } from "./camera-form.js";
import { hasPicture, stateChip } from "./camera-state.js";
import { aspectOf, cameraOutlines, editZones } from "./zones.js";

const WAITING = {
  up: "Waiting for a picture…",
  connecting: "Connecting…",
  ended: "The file has ended.",
  stopped: "Nothing is running this camera yet.",
  unknown: "Eigenwatch is not answering, so this camera’s state is not known.",
};

function message(camera) {
  if (camera.state === "stopped" && camera.reason) return h("p", {}, prose(`${sentence(camera.reason)}.`));
  if (camera.state !== "down") return h("p", {}, WAITING[camera.state]);
  return h(
    "p",
    {},
    h("strong", {}, prose(sentence(camera.reason))),
    h("br"),
    `Went down ${ago(camera.since)}. It keeps trying.`,
  );
}

function remark(camera) {
  if (!camera.editable) return "Not stored: it was given to `eigenwatch run`. Add it here to keep it and edit it.";
  if (camera.given) return "It runs from the address that was given to `eigenwatch run`, until you change its own.";
  return camera.substream_reason ? `The sub-stream is not in use: ${camera.substream_reason}` : "";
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
    h("footer", {}, h("h3", {}, first.name), state, tools),
    note,
  );
  tile.update = (latest) => {
    camera = latest;
    picture.hidden = !hasPicture(camera);
    if (!picture.hidden) picture.src = address(`cameras/${camera.id}/picture`, { at: Date.now() });
    view.style.setProperty("--aspect", picture.hidden ? 16 / 9 : aspectOf(camera));
    show(overlay, picture.hidden ? message(camera) : cameraOutlines(camera));
    show(state, stateChip(camera));
    show(note, prose(remark(camera)));
    tile.dataset.state = camera.state;
  };
  tile.update(first);
  return tile;
}
