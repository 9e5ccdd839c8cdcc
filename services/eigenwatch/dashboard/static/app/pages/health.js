import { api } from "../../public/api.js";
import { connection } from "../connection.js";
import { every, h, prose, show } from "../dom.js";
import { bytes, count, number, sentence } from "../format.js";
import { empty, heading, link, section, table } from "../parts/basics.js";
import { stateChip, trouble } from "../parts/camera-state.js";

const SLOW_SECONDS = 2.5;
const LONG_LAG = 100;
const LITTLE_ROOM = 1e9;
const MANY_DROPPED = 0.05;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const lagOf = (process) => sum(Object.values(process.lag));

export async function healthPage({ signal }) {
  const [lead, body] = [h("span"), h("div.stack")];

  async function refresh() {
    const [health, { items: cameras }] = await Promise.all([api.get("health"), api.get("cameras")]);
    const readings = readingsOf(health, cameras);
    const problems = [
      health.missing.length > 0 && `Not running anywhere: ${health.missing.join(", ")}.`,
      health.clock_doubted_for > 0 &&
        "The clock has jumped, or the site was off for over a day. Check the date: deleting what has expired waits " +
          `for ${count(Math.ceil(health.clock_doubted_for / 60), "more minute", "more minutes")}.`,
      !cameras.length && "There is no camera, so nobody is being seen.",
      ...cameras.map(trouble),
      ...readings.map((reading) => reading.problem),
    ].filter(Boolean);
    lead.textContent = problems.length
      ? `${count(problems.length, "thing needs", "things need")} attention`
      : "Everything is running";
    show(
      body,
      problems.length > 0 &&
        h(
          "div.banner.bad",
          {},
          problems.map((problem) => h("p", {}, prose(problem))),
        ),
      h("div.readings", {}, readings.map(readingTile)),
      section("Cameras", null, cameraTable(cameras)),
      health.processes.length > 0 && section("Processes", null, processTable(health.processes)),
    );
  }

  function doubt(error) {
    lead.textContent = "The site’s health is not known";
    show(body, empty("There is nothing to show", error.message ?? "Eigenwatch is not answering."));
  }

  await refresh();
  every(signal, 3, () => refresh().catch(doubt));
  connection.addEventListener("lost", doubt, { signal });
  return [heading("Health", lead), body];
}

function readingsOf({ processes, disk }, cameras) {
  const lag = sum(processes.map(lagOf));
  const latencies = processes.map((process) => process.latency).filter((latency) => latency != null);
  const latency = Math.max(...latencies);
  const [dropped, frames] = ["dropped", "frames"].map((key) => sum(cameras.map((camera) => camera[key])));
  const relief = "Sub-streams, masks or more cores will help.";
  return [
    {
      name: "Lag",
      value: number(lag),
      note: "waiting in the queues",
      problem: lag > LONG_LAG && `The services are falling behind. ${relief}`,
    },
    {
      name: "Dropped frames",
      value: number(dropped),
      note: `of ${number(frames)} received`,
      problem: dropped > MANY_DROPPED * frames && `Many frames are being dropped. ${relief}`,
    },
    {
      name: "Latency",
      value: latencies.length ? `${latency.toFixed(2)} s` : "–",
      note: latencies.length ? "frame to verdict, 95th percentile" : "no visits yet",
      problem: latency > SLOW_SECONDS && `Verdicts are slow. ${relief}`,
    },
    {
      name: "Disk free",
      value: bytes(disk.free),
      note: `of ${bytes(disk.total)}; the site uses ${bytes(disk.site)}`,
      problem:
        disk.free < LITTLE_ROOM &&
        "The disk is nearly full. Free some room, or lower the limits under [keep] in the settings.",
    },
  ];
}

const readingTile = ({ name, value, note, problem }) =>
  h(
    "div.card.reading",
    { "data-tone": problem ? "danger" : "named" },
    h("h3", {}, name),
    h("strong", {}, value),
    h("small", {}, note),
  );

function cameraTable(cameras) {
  if (!cameras.length) return empty("No cameras yet", "", link("Add one on the Live page", "#/live"));
  return table(
    ["Camera", "State", "Picture", "Frames", "Dropped"],
    cameras.map((camera) => [
      camera.name,
      [stateChip(camera), camera.reason && h("small", {}, " ", prose(sentence(camera.reason)))],
      camera.size?.join(" × ") ?? "–",
      number(camera.frames),
      number(camera.dropped),
    ]),
  );
}

const processTable = (processes) =>
  table(
    ["Process", "Services", "Lag", "Set aside", "Model"],
    processes.map((process) => [
      process.process,
      process.services.join(", "),
      Object.entries(process.lag)
        .map(([service, lag]) => `${service} ${number(lag)}`)
        .join(", ") || "–",
      number(process.dead_letters),
      process.model ?? "–",
    ]),
  );
