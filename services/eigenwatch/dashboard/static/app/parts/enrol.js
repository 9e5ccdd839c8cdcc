// Enrolling from photos, asking which face is meant when there are several, and who it is when it does not match.

import { api } from "../../public/api.js";
import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import { actions, button, field, toast } from "./basics.js";
import { ask } from "./dialog.js";
import { face } from "./face.js";

function formData(values) {
  const data = new FormData();
  for (const [key, value] of Object.entries(values)) data.append(key, value);
  return data;
}

async function chooseFace(photo, name) {
  const { items } = await api.post("faces", formData({ photo }));
  if (items.filter((each) => !each.flaw).length < 2)
    return Math.max(
      0,
      items.findIndex((each) => !each.flaw),
    );
  const choice = (finish) => (each, index) =>
    h(
      "button.pick",
      {
        type: "button",
        disabled: Boolean(each.flaw),
        "aria-label": `Face ${index + 1}`,
        onclick: () => finish({ index }),
      },
      face(each.picture, "named"),
      each.flaw && h("small", {}, each.flaw),
    );
  const chosen = await ask({
    title: `Which one is ${name}?`,
    body: (finish) => [
      h("p.soft", {}, `${photo.name} shows ${items.length} faces.`),
      h("div.faces", {}, items.map(choice(finish))),
    ],
  });
  if (!chosen) throw new Error("No face was chosen.");
  return chosen.index;
}

/** Resolves to the field that says who is in a photo that does not match the person's others. */
async function askWho(photo, name, isNewName) {
  const chosen = await ask({
    title: `Is this the same ${name}?`,
    body: (finish) => [
      h(
        "p.soft",
        {},
        `${photo.name} does not match their other photos. That can happen in infrared, or with a photo from years ago.`,
      ),
      actions(
        button("Same person", () => finish({ same_person: true })),
        isNewName && button("Another person", () => finish({ another_person: true })),
      ),
    ],
  });
  if (!chosen) throw new Error("It does not match their other photos, and was left out.");
  return chosen;
}

/** `person` has a name, and an id once it is known whose photos these are. */
async function enrolOne(person, photo) {
  const face = await chooseFace(photo, person.name);
  const send = (said) =>
    person.id
      ? api.post(`people/${person.id}/samples`, formData({ photo, face, ...said }))
      : api.post("people", formData({ name: person.name, photo, face, ...said }));
  return send({}).catch(async (error) => {
    if (error.status !== 409 || !error.message.includes("same person")) throw error;
    return send(await askWho(photo, person.name, !person.id));
  });
}

async function enrolAll({ id, name }, photos, progress) {
  const result = { person: null, taken: 0, notes: [] };
  for (const [index, photo] of photos.entries()) {
    progress.textContent = `Looking at photo ${index + 1} of ${photos.length}…`;
    try {
      const answer = await enrolOne({ id: result.person ?? id, name }, photo);
      const [{ status, warning }] = answer.photos;
      result.person = answer.person;
      result.taken += status === "taken";
      if (warning || status !== "taken") result.notes.push(`${photo.name}: ${sentence(warning || status)}.`);
    } catch (error) {
      if (error.status === 404) throw new Error(`${name} is no longer enrolled, so no photo was added.`);
      const isNamed = error.message.toLowerCase().startsWith(photo.name.toLowerCase());
      result.notes.push(isNamed ? error.message : `${photo.name}: ${error.message}`);
    }
  }
  progress.textContent = "";
  if (!result.person) throw new Error(result.notes.join(" "));
  return result;
}

/** Adds photos to this person, or asks for a name. Resolves to the person's id, or to false. */
export async function enrol(person) {
  const photos = field(
    "Photos",
    { type: "file", accept: "image/*,.heic,.heif", multiple: true, required: true },
    "One clear photo of the face is enough. JPEG, PNG, WebP and HEIC all work.",
  );
  const progress = h("small", { role: "status" });
  const result = await ask({
    title: person ? `Add photos of ${person.name}` : "Enrol a person",
    body: [!person && field("Name", { name: "name", required: true, maxlength: 100 }), photos, progress],
    submit: "Enrol",
    action: ({ name }) => enrolAll(person ?? { name }, [...photos.control.files], progress),
  });
  if (!result) return false;
  const outcome = `${count(result.taken, "photo")} enrolled`;
  if (result.notes.length) await ask({ title: outcome, body: result.notes.map((note) => h("p", {}, note)) });
  else toast(`${outcome}.`);
  return result.person;
}
