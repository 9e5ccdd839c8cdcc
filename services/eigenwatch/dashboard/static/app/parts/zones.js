// Drawing a camera's zones and masks, by pointer or by keyboard.

import { address, api, asSeen } from "../../public/api.js";
import { h, prose, show, svg } from "../dom.js";
import { sentence } from "../format.js";
import { actions, button } from "./basics.js";
import { hasPicture, trouble } from "./camera-state.js";
import { ask } from "./dialog.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FIRST_CORNERS = {
  zone: [
    [0.25, 0.2],
    [0.75, 0.2],
    [0.75, 0.8],
    [0.25, 0.8],
  ],
  mask: [
    [0.03, 0.08],
    [0.21, 0.08],
    [0.21, 0.4],
    [0.03, 0.4],
  ],
};
const inside = (value) => Math.round(Math.min(1, Math.max(0, value)) * 1000) / 1000;
const shapesOf = (camera) =>
  ["zone", "mask"].flatMap((kind) => camera[`${kind}s`].map((corners) => ({ kind, corners })));
const outlines = (shapes) =>
  svg(
    "svg.outlines",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    shapes.map(({ kind, corners }) => svg(`polygon.${kind}`, { points: corners.join(" ") })),
  );

export const cameraOutlines = (camera) => outlines(shapesOf(camera));
export const aspectOf = (camera) => (camera.size?.[1] ? camera.size[0] / camera.size[1] : 16 / 9);

class Editor {
  constructor(camera) {
    this.shapes = structuredClone(shapesOf(camera));
    this.drawing = h("div");
    this.handles = h("div");
    this.removers = h("div.actions");
    const picture =
      hasPicture(camera) && h("img", { src: address(`cameras/${camera.id}/picture`), alt: "", draggable: "false" });
    this.view = h("div.view.editing", { "--aspect": aspectOf(camera) }, picture, this.drawing, this.handles);
    this.rebuild();
  }

  add(kind) {
    const taken = new Set(this.shapes.flatMap((shape) => shape.corners.map(String)));
    const places = Array.from({ length: 33 }, (_, step) => {
      const shift = [(step % 3) * 0.05 + Math.floor(step / 3) * 0.012, (step % 3) * 0.09];
      return FIRST_CORNERS[kind].map((corner) => corner.map((value, axis) => inside(value + shift[axis])));
    });
    const isFree = (corners) => !corners.some((corner) => taken.has(String(corner)));
    this.shapes.push({ kind, corners: places.find(isFree) ?? places[0] });
    this.rebuild(this.shapes.at(-1).corners[0]);
  }

  /** After corners come or go. The handle of `focused` takes the keyboard. */
  rebuild(focused) {
    this.placed = this.shapes.flatMap((shape) =>
      shape.corners.flatMap((corner) => [this.cornerHandle(shape, corner), this.edgeHandle(shape, corner)]),
    );
    show(
      this.handles,
      this.placed.map(({ handle }) => handle),
    );
    show(
      this.removers,
      this.shapes.map((shape) => button(`Remove ${this.nameOf(shape)}`, () => this.remove(shape), ".small")),
    );
    this.redraw();
    this.placed.find(({ place }) => place() === focused)?.handle.focus();
  }

  redraw() {
    const label = (shape) => {
      const [x, y] = shape.corners[0];
      return h(`span.label.${shape.kind}`, { "--x": x, "--y": y }, sentence(this.nameOf(shape)));
    };
    show(this.drawing, outlines(this.shapes), this.shapes.map(label));
    for (const { handle, place } of this.placed) {
      [handle.style.left, handle.style.top] = place().map((share) => `${share * 100}%`);
    }
  }

  nameOf(shape) {
    return `${shape.kind} ${this.shapes.filter((each) => each.kind === shape.kind).indexOf(shape) + 1}`;
  }

  remove(shape) {
    this.shapes.splice(this.shapes.indexOf(shape), 1);
    this.rebuild();
  }

  cornerHandle(shape, corner) {
    const moveTo = (x, y) => {
      corner.splice(0, 2, inside(x), inside(y));
      this.redraw();
    };
    const drop = () => {
      if (shape.corners.length > 3) shape.corners.splice(shape.corners.indexOf(corner), 1);
      this.rebuild(shape.corners[0]);
    };
    const handle = h(`button.corner.${shape.kind}`, {
      type: "button",
      "aria-label": `Corner ${shape.corners.indexOf(corner) + 1} of ${this.nameOf(shape)}`,
      "data-double-click": true,
      ondblclick: drop,
      onpointerdown: (event) => handle.setPointerCapture(event.pointerId),
      onpointermove: (event) => {
        if (!handle.hasPointerCapture(event.pointerId)) return;
        const box = this.view.getBoundingClientRect();
        moveTo((event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
      },
      onkeydown: (event) => {
        const [arrow, step] = [ARROWS[event.key], event.shiftKey ? 0.1 : 0.01];
        if (arrow) moveTo(corner[0] + arrow[0] * step, corner[1] + arrow[1] * step);
        else if (event.key === "Delete" || event.key === "Backspace") drop();
        else return;
        event.preventDefault();
      },
    });
    return { handle, place: () => corner };
  }

  edgeHandle(shape, corner) {
    const index = shape.corners.indexOf(corner);
    const next = shape.corners[(index + 1) % shape.corners.length];
    const place = () => corner.map((value, axis) => inside((value + next[axis]) / 2));
    const onclick = () => {
      shape.corners.splice(index + 1, 0, place());
      this.rebuild(shape.corners[index + 1]);
    };
    const label = `Add a corner after corner ${index + 1} of ${this.nameOf(shape)}`;
    return { handle: h("button.edge", { type: "button", "aria-label": label, onclick }, "+"), place };
  }

  polygons(kind) {
    return this.shapes.filter((shape) => shape.kind === kind).map((shape) => shape.corners);
  }
}

export function editZones(camera) {
  const editor = new Editor(camera);
  return ask({
    title: `Zones and masks of ${camera.name}`,
    isWide: true,
    hasChanges: () => JSON.stringify(editor.shapes) !== JSON.stringify(shapesOf(camera)),
    body: [
      h(
        "p.soft",
        {},
        "With zones, only faces inside one count. A mask hides a screen, a poster or a neighbour’s door.",
      ),
      actions(
        button("Add a zone", () => editor.add("zone"), ".small"),
        button("Add a mask", () => editor.add("mask"), ".small"),
        editor.removers,
      ),
      !hasPicture(camera) &&
        h("p.banner", {}, prose(`There is no picture to draw on. ${trouble(camera) || "It has not sent one yet."}`)),
      editor.view,
      h(
        "small",
        {},
        "Drag a corner or move it with the arrow keys. + adds a corner; Delete or a double click removes one.",
      ),
    ],
    submit: "Save",
    action: () => {
      const shapes = { zones: editor.polygons("zone"), masks: editor.polygons("mask") };
      return api.patch(`cameras/${camera.id}`, shapes, asSeen(camera));
    },
  });
}
