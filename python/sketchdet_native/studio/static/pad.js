// A pad for mouse, pen and finger, with undo and dropped files. A stroke is { points, label? }.
import { html, line, svg } from "./elements.js";
import { ask, reporting } from "./requests.js";

export const SIDE = 512;
const MARGIN = 48;
const LEAST_STEP = 1.5;
const LIVE_MS = 350; // How often a stroke in progress is reported.

const rounded = (value) => Math.round(value * 100) / 100;

function fitted(strokes) {
  const [low, high] = [Math.min, Math.max].map((pick) =>
    strokes.flat().reduce((best, point) => [pick(best[0], point[0]), pick(best[1], point[1])]));
  const scale = (SIDE - 2 * MARGIN) / (Math.max(high[0] - low[0], high[1] - low[1]) || 1);
  const place = (value, axis) => rounded((value - (low[axis] + high[axis]) / 2) * scale + SIDE / 2);
  return strokes.map((points) => points.map((point) => point.map(place)));
}

export class Pad {
  strokes = [];
  #history = [];
  #pointer = null;
  #reportedAt = 0;
  #ink = svg("g", { class: "ink" });
  #overlay = svg("g", { class: "overlay" });

  // `reader` is the request that turns a file into strokes.
  constructor(view, reader, onChange) {
    this.view = view;
    this.onChange = onChange;
    this.surface = svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, role: "img", "aria-label": "Drawing pad" }, this.#ink, this.#overlay);
    view.querySelector(".pad").prepend(this.surface);
    view.querySelector(".controls").prepend(html("div", { class: "row" },
      html("button", { class: "undo", title: "Ctrl+Z" }, "Undo"),
      html("button", { class: "clear" }, "Clear"),
      html("button", { class: "open" }, "Open…"),
      html("input", { type: "file", hidden: "" })));
    this.surface.onpointerdown = (event) => this.#start(event);
    this.surface.onpointermove = (event) => this.#extend(event);
    this.surface.onlostpointercapture = (event) => this.#finish(event);
    view.querySelector(".undo").onclick = () => this.undo();
    view.querySelector(".clear").onclick = () => this.replace([]);
    addEventListener("keydown", (event) => {
      const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
      if (isUndo && !view.hidden && event.target.type !== "text") this.undo();
    });
    this.#takeFiles(reporting(view, (file) => this.#open(reader, file)));
    this.#paint();
  }

  get points() {
    return this.strokes.map((stroke) => stroke.points);
  }

  get isDrawing() {
    return this.#pointer !== null;
  }

  replace(strokes) {
    this.#history.push(this.strokes);
    this.strokes = strokes;
    this.#changed();
  }

  undo() {
    if (!this.#history.length || this.isDrawing) return;
    this.strokes = this.#history.pop();
    this.#changed();
  }

  // Shows `shapes` over the strokes, which fade, until the next change.
  overlay(shapes) {
    this.#overlay.replaceChildren(...shapes);
    this.#ink.classList.toggle("faded", shapes.length > 0);
  }

  #takeFiles(open) {
    const chooser = this.view.querySelector("input[type=file]");
    this.view.querySelector(".open").onclick = () => chooser.click();
    chooser.onchange = async () => {
      await open(chooser.files[0]);
      chooser.value = "";
    };
    addEventListener("dragover", (event) => event.preventDefault());
    addEventListener("drop", (event) => {
      event.preventDefault();
      if (!this.view.hidden) open(event.dataTransfer.files[0]);
    });
  }

  async #open(reader, file) {
    if (!file) return;
    const form = new FormData();
    form.append("file", file);
    const { strokes, labels, more } = await ask(reader, form);
    this.replace(strokes.length ? fitted(strokes).map((points, k) => ({ points, label: labels?.[k] })) : []);
    if (more) this.view.querySelector(".message").textContent = `${file.name} holds several drawings. This is the first.`;
  }

  #at(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.surface.getScreenCTM().inverse());
    return [x, y].map((value) => rounded(Math.min(Math.max(value, 0), SIDE)));
  }

  #start(event) {
    if (this.isDrawing || event.button !== 0) return; // A resting palm starts no second stroke.
    this.#pointer = event.pointerId;
    this.#reportedAt = event.timeStamp;
    this.surface.setPointerCapture(event.pointerId);
    this.#history.push(this.strokes);
    this.strokes = [...this.strokes, { points: [this.#at(event)] }];
    this.#paint();
  }

  #extend(event) {
    if (event.pointerId !== this.#pointer || !this.strokes.length) return;
    const { points } = this.strokes.at(-1);
    const samples = event.getCoalescedEvents?.() ?? [];
    for (const [x, y] of (samples.length ? samples : [event]).map((each) => this.#at(each))) {
      if (Math.hypot(x - points.at(-1)[0], y - points.at(-1)[1]) >= LEAST_STEP) points.push([x, y]);
    }
    this.#ink.lastChild.replaceWith(line(points));
    if (event.timeStamp - this.#reportedAt > LIVE_MS) {
      this.#reportedAt = event.timeStamp;
      this.onChange();
    }
  }

  #finish(event) {
    if (event.pointerId !== this.#pointer) return;
    this.#pointer = null;
    this.#changed();
  }

  #changed() {
    this.view.querySelector(".message").textContent = "";
    this.#paint();
    this.onChange();
  }

  #paint() {
    this.#ink.replaceChildren(...this.points.map((points) => line(points)));
    this.overlay([]);
    this.view.querySelector(".hint").hidden = this.strokes.length > 0;
    this.view.querySelector(".clear").disabled = !this.strokes.length;
    this.view.querySelector(".undo").disabled = !this.#history.length;
  }
}
