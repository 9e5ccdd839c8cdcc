// Adding a camera, and changing or removing one.

import { api, asSeen } from "../../public/api.js";
import { h } from "../dom.js";
import { actions, button, field, select } from "./basics.js";
import { cameraTrial } from "./camera-trial.js";
import { ask, confirmThat } from "./dialog.js";

const TURNS = [
  ["", "Find it from faces"],
  ["0", "None"],
  ["90", "90° clockwise"],
  ["180", "180°"],
  ["270", "90° anticlockwise"],
];

const settingsOf = ({ url, substream, rotate, aspect, track, certificate }) => ({
  url,
  substream: substream.trim() || null,
  rotate: rotate ? Number(rotate) : null,
  aspect: aspect.trim() || null,
  track: track ? Number(track) : null,
  certificate: certificate.trim() || null,
});

function cameraFields(camera = {}) {
  const text = (label, name, hint, more) =>
    field(label, { name, value: camera[name], spellcheck: "false", autocapitalize: "none", ...more }, hint);
  const hint = camera.url?.includes("***")
    ? "What may be secret is hidden. If you change the address, type it again in place of ***."
    : "An RTSP or HTTP address with the password as it is, or `webcam:0`.";
  const isUnusual = [camera.rotate, camera.aspect, camera.track, camera.certificate].some((value) => value != null);
  return [
    field("Name", { name: "name", value: camera.name, required: true, maxlength: 100, placeholder: "Front door" }),
    text("Address", "url", hint, { required: true, placeholder: "rtsp://user:password@camera.local/stream" }),
    text("Sub-stream", "substream", "Optional. Watching the camera’s small second stream for motion saves CPU."),
    h(
      "details.unusual",
      { open: isUnusual },
      h("summary", {}, "Turn, shape and certificate"),
      select("Turn", "rotate", TURNS, String(camera.rotate ?? "")),
      text("Aspect", "aspect", "If people look too thin or too wide.", { placeholder: "16:9" }),
      text("Video track", "track", "If the stream has several.", { type: "number", min: 1, max: 64 }),
      text("Certificate", "certificate", "The SHA-256 fingerprint to trust, if the camera signs its own."),
    ),
    cameraTrial(camera.id, settingsOf),
  ];
}

export const addCamera = () =>
  ask({
    title: "Add a camera",
    body: cameraFields(),
    submit: "Add",
    action: (values) => api.post("cameras", { name: values.name, ...settingsOf(values) }),
  });

export function editCamera(camera) {
  const remove = () =>
    confirmThat(`Remove ${camera.name}?`, "It stops being watched. Its visits stay.", "Remove", () =>
      api.delete(`cameras/${camera.id}`, asSeen(camera)),
    );
  return ask({
    title: camera.name,
    body: (finish) => [
      cameraFields(camera),
      actions(button("Remove camera", async () => (await remove()) && finish(), ".small.danger")),
    ],
    submit: "Save",
    action: (values) => api.patch(`cameras/${camera.id}`, { name: values.name, ...settingsOf(values) }, asSeen(camera)),
  });
}
