// Adding a camera, and changing or removing one.

import { api, asSeen } from "../../public/api.js";
import { actions, button, field } from "./basics.js";
import { ask, confirmThat } from "./dialog.js";

function addressFields(camera = {}) {
  const plain = { spellcheck: "false", autocapitalize: "none" };
  const hint = camera.url?.includes("***")
    ? "The password is hidden. If you change the address, type it again in place of ***."
    : "An RTSP or HTTP address with the password as it is, or `webcam:0`.";
  return [
    field(
      "Address",
      {
        name: "url",
        value: camera.url,
        required: true,
        placeholder: "rtsp://user:password@camera.local/stream",
        ...plain,
      },
      hint,
    ),
    field(
      "Sub-stream",
      { name: "substream", value: camera.substream, ...plain },
      "Optional. Watching the camera’s small second stream for motion saves CPU.",
    ),
  ];
}

export const addCamera = () =>
  ask({
    title: "Add a camera",
    body: [field("Name", { name: "name", required: true, maxlength: 100, placeholder: "Front door" }), addressFields()],
    submit: "Add",
    action: ({ name, url, substream }) => api.post("cameras", { name, url, substream: substream.trim() || null }),
  });

export function editCamera(camera) {
  const remove = () =>
    confirmThat(`Remove ${camera.name}?`, "It stops being watched. Its visits stay.", "Remove", () =>
      api.delete(`cameras/${camera.id}`, asSeen(camera)),
    );
  return ask({
    title: camera.name,
    body: (finish) => [
      addressFields(camera),
      actions(button("Remove camera", async () => (await remove()) && finish(), ".small.danger")),
    ],
    submit: "Save",
    action: ({ url, substream }) =>
      api.patch(`cameras/${camera.id}`, { url, substream: substream.trim() || null }, asSeen(camera)),
  });
}
