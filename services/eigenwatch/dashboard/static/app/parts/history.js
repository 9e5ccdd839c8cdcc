// Model versions and refused retrains, as one timeline.

import { api } from "../../public/api.js";
import { h, show } from "../dom.js";
import { count, moment, number, percent, sentence } from "../format.js";
import { session } from "../session.js";
import { button, chip, complain, facts, toast } from "./basics.js";
import { ask } from "./dialog.js";
import { sampleFace } from "./face.js";
import { moreButton } from "./paging.js";

const KINDS = {
  first: "Start",
  enrol: "Enrolment",
  correct: "Correction",
  retrain: "Retrain",
  rollback: "Rollback",
  forget: "Erasure",
  weights: "New weights",
  restore: "Restore",
};

export function modelHistory(page, refusals, changed) {
  const [current] = page.items;
  const list = h("ol.timeline");
  const waiting = [...refusals];
  const offered = new Set([current.eigenspace]); // versions that share an eigenspace would restore the same thing

  function add(models) {
    for (const model of models) {
      while (waiting[0]?.against >= model.version) list.append(refusalEntry(waiting.shift()));
      const canRestore = session.isAdmin && model.restorable && !offered.has(model.eigenspace);
      offered.add(model.eigenspace);
      list.append(
        modelEntry(
          model,
          model === current,
          canRestore && button("Roll back to this", async () => (await rollBack(model)) && changed(), ".small"),
        ),
      );
    }
  }

  add(page.items);
  return [list, moreButton(page, "models", { limit: 20 }, add)];
}

const entry = (tone, mark, title, created, tools, ...body) =>
  h(
    "li",
    { "data-tone": tone },
    h("span.version", {}, mark),
    h("div.card", {}, h("header", {}, title, h("small", {}, moment(created)), tools), body),
  );

function modelEntry(model, isCurrent, rollback) {
  const isRetrain = model.kind === "retrain";
  const title = [h("h3", {}, KINDS[model.kind] ?? model.kind), isCurrent && chip("in use", "named")];
  return entry(
    isRetrain || isCurrent ? "named" : null,
    `v${model.version}`,
    title,
    model.created,
    rollback,
    h("p.soft", {}, isRetrain ? `The gate accepted it: ${model.reason}` : sentence(model.reason)),
    isRetrain && [outcome(model.record), model.record.added > 0 && learned(model), evidence(model.record)],
  );
}

const refusalEntry = (refusal) =>
  entry(
    "unknown",
    "–",
    [h("h3", {}, "Retrain"), chip("not published", "unknown")],
    refusal.created,
    null,
    h("p.soft", {}, `The gate refused it: ${refusal.reason}`),
    evidence(refusal.record),
  );

const outcome = (record) =>
  facts([
    record.named_after != null && [
      "Recent visits named",
      `${percent(record.named_before)} → ${percent(record.named_after)}`,
    ],
    record.added != null && ["Samples learned", number(record.added)],
    record.dropped > 0 && ["Samples dropped", number(record.dropped)],
    record.sightings != null && ["Visits studied", number(record.sightings)],
  ]);

function learned(model) {
  const [body, path] = [h("div"), `models/${model.version}/learned`];
  const tile = (sample) =>
    h(
      "a.pick",
      { href: `#/people/${sample.person}` },
      sampleFace(sample.person, sample.id, "named"),
      h("small", {}, sample.name),
    );
  const ontoggle = async ({ target }) => {
    if (!target.open) return;
    const page = await api.get(path).catch(complain);
    if (!page) return;
    const faces = h("div.faces", { "data-empty": "They are no longer kept." }, page.items.map(tile));
    show(
      body,
      faces,
      moreButton(page, path, {}, (items) => faces.append(...items.map(tile))),
    );
  };
  return h("details", { ontoggle }, h("summary", {}, `The ${count(model.record.added, "face")} it learned`), body);
}

const words = (key) => sentence(key.replaceAll("_", " "));
const isGroup = ([, value]) => value?.constructor === Object;

function reading(key, value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return key.startsWith("named_") ? percent(value) : number(value);
  return Array.isArray(value) ? value.join(", ") : String(value);
}

/** The whole record, whatever it holds: its plain entries, then each group of them. */
function evidence(record) {
  const entries = Object.entries(record);
  const groups = [
    ["training", entries.filter((each) => !isGroup(each))],
    ...entries.filter(isGroup).map(([key, group]) => [key, Object.entries(group)]),
  ];
  const column = ([title, pairs]) =>
    h("div", {}, h("h4", {}, words(title)), facts(pairs.map(([key, value]) => [words(key), reading(key, value)])));
  return h("details", {}, h("summary", {}, "How it was trained and tested"), h("div.evidence", {}, groups.map(column)));
}

const rollBack = (model) =>
  ask({
    title: `Roll back to model ${model.version}?`,
    body: h("p", {}, "What retraining has learned since is set aside. People and corrections stay as they are today."),
    submit: "Roll back",
    action: async () =>
      toast(`Rolled back, as model ${(await api.post("models/rollback", { version: model.version })).version}.`),
  });
