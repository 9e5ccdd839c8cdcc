import { address, api, asSeen } from "../../public/api.js";
import { h, show } from "../dom.js";
import { ago, count, day, localInput, moment } from "../format.js";
import { actions, button, chip, facts, field, heading, link, section, select, toast } from "../parts/basics.js";
import { ask, confirmThat } from "../parts/dialog.js";
import { enrol } from "../parts/enrol.js";
import { personFace, pick, picked, sampleFace } from "../parts/face.js";
import { allPeople } from "../parts/paging.js";
import { report } from "../parts/undo.js";
import { askWhose } from "../parts/who.js";
import { session } from "../session.js";

export async function personPage({ id, reload }) {
  const [person, { items }] = await Promise.all([api.get(`people/${id}`), api.get(`people/${id}/samples`)]);
  const change = (label, dialog, look) =>
    session.isAdmin && button(label, async () => (await dialog(person)) && reload(), look);
  const samples = (title, origins, tone, about) => {
    const found = items.filter((sample) => origins.includes(sample.origin));
    const faces = h(
      "div.faces",
      { "data-empty": "None yet." },
      found.map((sample) => sampleTile(person, sample, tone, reload)),
    );
    return h("div.card.padded", {}, section(title, chip(found.length), h("small", {}, about), faces));
  };
  const theirs = items.filter((sample) => sample.origin !== "rejected");
  const seen = person.last_seen ? `Last seen ${ago(person.last_seen)}` : "Not seen yet";
  const privacy = facts([
    ["Consent", person.consent ?? "None recorded"],
    ["Will be forgotten", person.expires ? day(person.expires) : "No date set"],
  ]);
  return [
    h(
      "div.profile",
      {},
      personFace(id),
      heading(
        person.name,
        `${seen} · enrolled ${day(person.created)}`,
        link("Visits", `#/visits?person=${id}`),
        change("Rename", rename),
        change("Merge", merge),
        theirs.length > 0 && change("Move samples", () => moveSamples(person, theirs)),
        change("Add photos", enrol, ".primary"),
      ),
    ),
    h(
      "div.pair",
      {},
      samples(
        "Enrolled",
        ["enrolled", "confirmed"],
        "named",
        "Uploaded photos, and visits that an operator confirmed.",
      ),
      samples(
        "Learned",
        ["learned"],
        "named",
        "Visits that retraining took up by itself. Remove any that show somebody else.",
      ),
    ),
    items.some((sample) => sample.origin === "rejected") &&
      samples("Not this person", ["rejected"], "danger", "Faces that an operator said are somebody else."),
    h(
      "div.card.padded",
      {},
      section(
        "Privacy",
        null,
        privacy,
        session.isAdmin &&
          actions(
            change("Edit consent", editConsent),
            h("a.button", { href: address(`people/${id}/export`), download: true }, "Export their data"),
            button("Forget", () => forget(person), ".danger"),
          ),
      ),
    ),
  ];
}

function sampleTile(person, sample, tone, reload) {
  const isLastPhoto = person.photos === 1 && ["enrolled", "confirmed"].includes(sample.origin);
  const consequence = isLastPhoto
    ? `This is their last photo. Without it ${person.name} will no longer be recognised.`
    : `It will no longer count for or against ${person.name}.`;
  const remove = () =>
    confirmThat("Remove this sample?", consequence, "Remove", () =>
      report(api.delete(`people/${person.id}/samples/${sample.id}`, asSeen(person)), "Sample removed."),
    );
  const label = `Remove the ${sample.origin} sample from ${moment(sample.created)}`;
  return h(
    "div.sample",
    { title: `${sample.origin}, ${moment(sample.created)}` },
    sampleFace(person.id, sample.id, tone),
    session.isAdmin && button("×", async () => (await remove()) && reload(), ".remove", { "aria-label": label }),
  );
}

function moveSamples(person, samples) {
  const picks = samples.map((sample) =>
    pick({ "aria-label": `The ${sample.origin} sample from ${moment(sample.created)}` }, false, [
      sampleFace(person.id, sample.id, "named"),
    ]),
  );
  return askWhose({
    title: `Which of these are not ${person.name}?`,
    faces: [
      h("p.soft", {}, "Select the faces of one other person, and say who it is. Their visits move too."),
      h("div.faces.choosing", {}, picks),
    ],
    except: person.id,
    submit: "Move",
    action: (who, name) => {
      const ids = picked(samples, picks).map(({ id }) => id);
      const call = api.post(`people/${person.id}/samples/move`, { samples: ids, ...who }, asSeen(person));
      return report(call, `${count(ids.length, "sample")} moved to ${name}.`);
    },
  });
}

const rename = (person) =>
  ask({
    title: "Rename",
    body: field("Name", { name: "name", value: person.name, required: true, maxlength: 100 }),
    submit: "Save",
    action: ({ name }) => report(api.patch(`people/${person.id}`, { name }, asSeen(person)), "Renamed."),
  });

const terms = ({ name, consent, expires }) =>
  `${name}’s${consent ? ` (${consent})` : ""}: ${expires ? `forgotten on ${day(expires)}` : "no expiry"}`;

function requiredChoice(label, name, options) {
  const choice = select(label, name, [["", "Choose…"], ...options]);
  choice.control.required = true;
  return choice;
}

async function merge(person) {
  const others = (await allPeople()).filter(({ id }) => id !== person.id);
  if (!others.length) throw new Error("There is nobody else to merge with.");
  const choice = requiredChoice(
    "They are the same person as",
    "into",
    others.map(({ id, name }) => [id, name]),
  );
  const consents = h("div");
  choice.addEventListener("change", () => {
    const other = others.find(({ id }) => id === choice.control.value) ?? person;
    const references = new Set([person.consent, other.consent].filter(Boolean));
    const options = [other, person].map((each) => [each.id, terms(each)]);
    const differ = other.expires !== person.expires || references.size > 1;
    show(consents, differ && requiredChoice("Their consents differ. Which is to hold?", "consent_of", options));
  });
  await ask({
    title: `Merge ${person.name}`,
    body: [
      choice,
      consents,
      h("p.soft", {}, "Their samples and visits move to that person, whose name stays."),
    ],
    submit: "Merge",
    action: async (values) => {
      await report(api.post(`people/${person.id}/merge`, values, asSeen(person)), `${person.name} is merged.`);
      location.replace(`#/people/${values.into}`);
    },
  });
}

function editConsent(person) {
  const before = person.expires && localInput(person.expires).slice(0, 10);
  const expiry = (date) => (date === before ? person.expires : date ? new Date(`${date}T00:00`).toISOString() : null);
  return ask({
    title: "Consent",
    body: [
      field(
        "Reference",
        { name: "consent", value: person.consent, maxlength: 500 },
        "Where their consent is recorded, such as a form’s number.",
      ),
      field(
        "Forget them on",
        { name: "expires", type: "date", value: before, max: "8999-12-31" },
        "They are erased for good as this day begins. Leave it empty to keep them.",
      ),
    ],
    submit: "Save",
    action: ({ consent, expires }) => {
      const call = api.put(`people/${person.id}/consent`, { consent, expires: expiry(expires) }, asSeen(person));
      return report(call, "Consent saved.");
    },
  });
}

const forget = (person) =>
  confirmThat(
    `Forget ${person.name}?`,
    "Their photos, samples and visits are erased, with unnamed faces that look like them and the models that learned from them. This cannot be undone.",
    "Forget for good",
    async () => {
      await api.delete(`people/${person.id}`, asSeen(person));
      toast("They have been forgotten.");
      location.replace("#/people");
    },
  );
