// The Test button of a camera's form, and what it found.

import { api } from "../../public/api.js";
import { h, prose, show } from "../dom.js";
import { sentence } from "../format.js";
import { actions, button } from "./basics.js";

const note = (tone, text, ...more) => h("div.finding", { "data-tone": tone }, h("p", {}, prose(text)), more);

function faceNote({ face_width: width, face_size: size, wide_enough: enough }) {
  const remedy = `Names need about ${enough}: bring the camera closer, zoom in, or use its largest stream.`;
  if (!size) return note(null, "No face is in view. To check their size, stand where visitors will and test again.");
  if (size === "enough") return note("named", `A face here is ${width} pixels wide, which is large enough to name.`);
  const outcome = size === "small" ? "and will often get no name" : "which is too small to name";
  return note(size === "small" ? "unknown" : "danger", `A face here is ${width} pixels wide, ${outcome}. ${remedy}`);
}

/** `settingsOf` gives what the form would save. */
export function cameraTrial(id, settingsOf) {
  const findings = h("div.findings", { role: "status" });
  const test = button("Test", run, "", { "data-saves-nothing": true });
  const offer = (label, name, value) =>
    button(label, () => {
      test.form.elements[name].value = value;
      test.click();
    });

  const described = (trial) => [
    trial.picture && h("img", { src: trial.picture, alt: "What the camera shows" }),
    trial.cause ? note("danger", `${sentence(trial.cause)}.`) : note("named", `It works: ${trial.description}.`),
    trial.fingerprint &&
      note(
        "unknown",
        `Trust it if the camera’s own page shows this SHA-256 fingerprint: \`${trial.fingerprint}\``,
        offer("Trust this certificate", "certificate", trial.fingerprint),
      ),
    trial.picture && faceNote(trial),
    trial.advice.map((advice) => note("unknown", `${sentence(advice)}.`)),
    trial.substream_cause && note("danger", `The sub-stream does not work: ${trial.substream_cause}.`),
    trial.offered_substream &&
      note(
        "named",
        `It has a sub-stream, which saves CPU: \`${trial.offered_substream}\``,
        offer("Use it", "substream", trial.offered_substream),
      ),
  ];

  async function run() {
    const { form } = test;
    if (!form.elements.url.reportValidity()) return;
    const waiting = h("small", {}, "Opening the camera…");
    show(findings, waiting);
    form.oninput = ({ target }) => target.name !== "name" && show(findings); // they were of other settings
    const found = await api
      .post("cameras/test", { ...settingsOf(Object.fromEntries(new FormData(form))), camera: id })
      .then(described, (error) => note("danger", error.message));
    if (!waiting.isConnected) return;
    show(findings, found);
    findings.scrollIntoView({ block: "nearest" });
  }

  return [actions(test), findings];
}
