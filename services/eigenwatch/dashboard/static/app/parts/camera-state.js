// How a camera is doing, in a word and in a sentence.

import { chip } from "./basics.js";

const TONES = { up: "named", connecting: "unknown", down: "danger" };
const TROUBLES = {
  down: "is down",
  connecting: "is still connecting",
  stopped: "is not running",
  ended: "has ended",
  unknown: "cannot be asked while Eigenwatch is not answering",
};

/** A sentence, unless the camera is up. */
export const trouble = ({ name, state, reason }) =>
  state !== "up" && `${name} ${TROUBLES[state]}${reason && state !== "connecting" ? `: ${reason}` : ""}.`;

export const stateChip = (camera) => chip(camera.state, TONES[camera.state]);
export const hasPicture = (camera) => camera.state === "up" && camera.has_picture;
