// The named share over time, with a mark for each retrain and rollback.

import { h, svg } from "../dom.js";
import { count, moment, percent } from "../format.js";

const TICKS = 3;
const total = (step) => step.named + step.unknown;
const share = (step) => step.named / total(step);
const middle = (step) => (Date.parse(step.start) + Date.parse(step.end)) / 2;

export function plot({ steps, models }) {
  const [first, last] = [Date.parse(steps[0].start), Date.parse(steps.at(-1).end)];
  const across = (time) => (100 * (time - first)) / (last - first);
  const [x, y] = [(time) => `${across(time)}%`, (value) => `${100 - 100 * value}%`];
  const seen = steps.filter(total);
  const points = seen.map((step) => [across(middle(step)), 100 - 100 * share(step)]);
  const busiest = Math.max(...seen.map(total));

  // The curve is stretched to fit; marks and text are placed in percent, so they keep their shape at any width.
  const curve = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("polygon.area", { points: [[points[0][0], 100], ...points, [points.at(-1)[0], 100]].join(" ") }),
    svg("polyline.curve", { points: points.join(" ") }),
  );
  const grid = [0, 0.25, 0.5, 0.75, 1].map((value) => [
    svg("line.grid", { x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: -8, y: y(value), dy: 4, "text-anchor": "end" }, percent(value)),
  ]);
  const ticks = Array.from({ length: TICKS }, (_, index) => {
    const time = first + (index * (last - first)) / (TICKS - 1);
    const anchor = index === 0 ? "start" : index === TICKS - 1 ? "end" : "middle";
    return svg("text", { x: x(time), y: "100%", dy: 20, "text-anchor": anchor }, tickLabel(time, last - first));
  });
  const dots = seen.map((step) =>
    svg(
      "circle",
      { cx: x(middle(step)), cy: y(share(step)), r: 2 + 2.5 * Math.sqrt(total(step) / busiest) },
      svg("title", {}, `${moment(step.start)}: ${percent(share(step))} of ${count(total(step), "visit")}`),
    ),
  );
  const label = `The named share went from ${percent(share(seen[0]))} to ${percent(share(seen.at(-1)))}`;
  return h(
    "figure.card.plot",
    {},
    svg("svg", { role: "img", "aria-label": label }, grid, curve, marks(models, across), dots, ticks),
    h(
      "figcaption",
      {},
      h(
        "small",
        {},
        "Of visits with a usable face, by today’s verdicts. Strangers keep it below 100%. Dashed lines are retrains and rollbacks.",
      ),
    ),
  );
}

function marks(models, across) {
  let labelled = Infinity;
  return models.map((model) => {
    const place = across(Date.parse(model.created));
    if (place < 0) return null;
    const hasRoom = labelled - place > 8;
    if (hasRoom) labelled = place;
    return [
      svg(`line.mark.${model.kind}`, { x1: `${place}%`, x2: `${place}%`, y1: -4, y2: "100%" }),
      hasRoom && svg("text", { x: `${place}%`, y: -10, "text-anchor": "middle" }, `v${model.version}`),
    ];
  });
}

function tickLabel(time, span) {
  const clock = { hour: "numeric", minute: "2-digit", second: span < 180e3 ? "2-digit" : undefined };
  return new Date(time).toLocaleString([], span > 3 * 86400e3 ? { month: "short", day: "numeric" } : clock);
}
