import { api } from "../../public/api.js";
import { every, h, show } from "../dom.js";
import { button, empty, heading, section, toast } from "../parts/basics.js";
import { modelHistory } from "../parts/history.js";
import { plot } from "../parts/plot.js";
import { session } from "../session.js";

const RANGES = [
  ["Day", 1],
  ["Week", 7],
  ["Month", 30],
];

export async function modelsPage({ signal }) {
  const [lead, history, chart] = [h("span"), h("div"), h("div")];
  const retrain = button("Retrain now", requestRetrain, ".primary");
  const ranges = RANGES.map(([label, length]) => button(label, () => drawChart(length), ".small"));
  let [days, shown, askedAt] = [7, null, null];

  async function drawChart(length) {
    days = length;
    const share = await api.get("named-share", { days });
    ranges.forEach((range, index) => (range.ariaPressed = String(RANGES[index][1] === days)));
    const hasVisits = share.steps.some((step) => step.named + step.unknown);
    show(
      chart,
      hasVisits
        ? plot(share)
        : empty("No visits in this time", "Once people pass a camera, this shows how many of them get a name."),
    );
  }

  async function refresh() {
    const state = await api.get("retrain");
    const [models, refusals] = await Promise.all([
      api.get("models", { limit: 20 }),
      api.get("refusals", { limit: 20 }),
    ]);
    const [current] = models.items;
    const latest = `${current?.version} ${refusals.items[0]?.created}`;
    retrain.textContent = !state.requested
      ? "Retrain now"
      : state.available
        ? "Retraining…"
        : "Waiting for the retrain service";
    if (askedAt && !state.requested) {
      toast(askedAt === latest ? "There are no new visits to learn from yet." : "The retrain has finished.");
      askedAt = null;
    }
    if (latest === shown) return;
    shown = latest;
    lead.textContent = current ? `Model ${current.version} is in use` : "There is no model yet";
    show(
      history,
      current
        ? modelHistory(models, refusals.items, refresh)
        : empty("No versions yet", "Enrolling somebody publishes the first."),
    );
    await drawChart(days);
  }

  async function requestRetrain() {
    const before = shown;
    await api.post("retrain");
    askedAt = before;
    await refresh();
  }

  await refresh();
  every(signal, 2, refresh);
  every(signal, 20, () => drawChart(days));
  return [
    heading("Models", lead, session.isAdmin && retrain),
    section("Named share", h("div.actions.choices", {}, ranges), chart),
    section("Versions", null, history),
  ];
}
