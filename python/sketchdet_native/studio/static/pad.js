// A pad for mouse, pen and finger, with an eraser, undo and redo. A stroke is { points, label?, photo? }.
// A stroke that was traced in a photo has the attributes of that photo's image, which lies under it.
import { line, svg, toolButton } from "./elements.js";
import { History } from "./history.js";

export const SIDE = 512;
const MARGIN = 40;
const LEAST_STEP = 1;
const ERASER_RADIUS = 10;
const LIVE_MS = 350; // How often a stroke in progress is reported.
const ERASER_END = 5; // The button that a pen reports when it is turned over.

const rounded = (value) => Math.round(value * 100) / 100;

// Lines of any size and place, moved and scaled to fill the pad.
export function fitted(lines) {
  if (!lines.length) return [];
  const [low, high] = [Math.min, Math.max].map((pick) =>
    lines.flat().reduce((best, point) => [pick(best[0], point[0]), pick(best[1], point[1])]));
  const scale = (SIDE - 2 * MARGIN) / (Math.max(high[0] - low[0], high[1] - low[1]) || 1);
  const place = (value, axis) => rounded((value - (low[axis] + high[axis]) / 2) * scale + SIDE / 2);
  return lines.map((points) => points.map((point) => point.map(place)));
}

// The strokes that were traced in a picture, with the picture filling the pad.
export function onPhoto(key, { strokes, width, height }) {
  const scale = SIDE / Math.max(width, height);
  const photo = { href: `/photos/${key}/full`, x: (SIDE - width * scale) / 2, y: (SIDE - height * scale) / 2, width: width * scale, height: height * scale };
  return strokes.map((points) => ({ points: points.map(([x, y]) => [rounded(photo.x + x * scale), rounded(photo.y + y * scale)]), photo }));
}

function touches({ points }, [x, y]) {
  return points.some(([x0, y0], k) => {
    const [x1, y1] = points[k + 1] ?? points[k];
    const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
    const share = Math.min(Math.max(along, 0), 1);
    return Math.hypot(x0 + share * (x1 - x0) - x, y0 + share * (y1 - y0) - y) < ERASER_RADIUS;
  });
}

export class Pad {
  #history;
  #gesture = null; // { pointer, erases, before, last, reportedAt }
  #photo = svg("g", { class: "underlay" });
  #ink = svg("g", { class: "ink" });
  #overlay = svg("g", { class: "overlay" });

  // `open` is called with each file that is dropped or chosen.
  constructor(view, { onChange, open }) {
    this.view = view;
    this.onChange = onChange;
    this.strokes = view.saved.strokes ?? [];
    this.surface = svg("svg", {
      viewBox: `0 0 ${SIDE} ${SIDE}`, role: "img", "aria-label": "Drawing pad",
      onpointerdown: (event) => this.#start(event),
      onpointermove: (event) => this.#extend(event),
      onlostpointercapture: (event) => this.#finish(event),
    }, this.#photo, this.#ink, this.#overlay);
    view.$(".pad").prepend(this.surface);

    this.#history = new History(view, {
      isBusy: () => this.isDrawing,
      swap: (strokes) => this.#swap(strokes),
    });
    view.$(".tools").prepend(
      this.#history.undo,
      this.#history.redo,
      toolButton("erase", "Erase", () => this.#setErasing(!this.#isErasing)),
      toolButton("clear", "Clear", () => this.replace([])),
      toolButton("open", "Open"));
    view.chooseFiles(view.$(".open"), open);
    view.dropFiles(open);
    this.#paint();
  }

  get points() {
    return this.strokes.map((stroke) => stroke.points);
  }

  get isDrawing() {
    return this.#gesture !== null;
  }

  get #isErasing() {
    return this.view.$(".erase").ariaPressed === "true";
  }

  replace(strokes) {
    this.#history.remember(this.#swap(strokes));
  }

  // Shows `shapes` over the strokes, which fade, until the next change.
  overlay(shapes) {
    this.#overlay.replaceChildren(...shapes);
    this.#ink.classList.toggle("faded", shapes.length > 0);
  }

  #setErasing(isOn) {
    this.view.$(".erase").ariaPressed = String(isOn);
    this.surface.classList.toggle("erasing", isOn);
  }

  #swap(strokes) {
    const earlier = this.strokes;
    this.strokes = strokes;
    this.#changed();
    return earlier;
  }

  #at(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.surface.getScreenCTM().inverse());
    return [x, y].map((value) => rounded(Math.min(Math.max(value, 0), SIDE)));
  }

  #start(event) {
    if (this.isDrawing || ![0, ERASER_END].includes(event.button)) return; // A resting palm starts no second stroke.
    const erases = this.#isErasing || event.button === ERASER_END;
    const at = this.#at(event);
    this.#gesture = { pointer: event.pointerId, erases, before: this.strokes, last: at, reportedAt: event.timeStamp };
    this.surface.setPointerCapture(event.pointerId);
    if (erases) return this.#erase(at);
    this.strokes = [...this.strokes, { points: [at] }];
    this.#ink.append(line([at], { class: "wet" }));
    this.view.$(".hint").hidden = true;
  }

  #extend(event) {
    if (event.pointerId !== this.#gesture?.pointer) return;
    if (this.#gesture.erases) return this.#erase(this.#at(event));
    const { points } = this.strokes.at(-1);
    const samples = event.getCoalescedEvents?.() ?? [];
    for (const [x, y] of (samples.length ? samples : [event]).map((each) => this.#at(each))) {
      if (Math.hypot(x - points.at(-1)[0], y - points.at(-1)[1]) >= LEAST_STEP) points.push([x, y]);
    }
    this.#ink.lastChild.replaceWith(line(points, { class: "wet" }));
    if (event.timeStamp - this.#gesture.reportedAt > LIVE_MS) {
      this.#gesture.reportedAt = event.timeStamp;
      this.onChange();
    }
  }

  // Removes the strokes that the eraser has met on its way to this point.
  #erase([x, y]) {
    const [x0, y0] = this.#gesture.last;
    const steps = Math.ceil(Math.hypot(x - x0, y - y0) / ERASER_RADIUS) || 1;
    const way = Array.from({ length: steps }, (_, k) => [x + (x0 - x) * k / steps, y + (y0 - y) * k / steps]);
    const kept = this.strokes.filter((stroke) => !way.some((point) => touches(stroke, point)));
    this.#gesture.last = [x, y];
    if (kept.length === this.strokes.length) return;
    this.strokes = kept;
    this.#paint();
  }

  #finish(event) {
    if (event.pointerId !== this.#gesture?.pointer) return;
    const { before } = this.#gesture;
    this.#gesture = null;
    if (before === this.strokes) return;
    this.#history.remember(before);
    this.#changed();
  }

  #changed() {
    this.view.say("");
    this.#paint();
    this.onChange();
  }

  #paint() {
    const { $ } = this.view;
    const isEmpty = !this.strokes.length;
    this.#ink.replaceChildren(...this.points.map((points) => line(points)));
    this.overlay([]);
    const photo = this.strokes.find((stroke) => stroke.photo)?.photo;
    if (photo?.href !== this.#photo.firstChild?.getAttribute("href")) this.#photo.replaceChildren(...(photo ? [svg("image", photo)] : []));
    this.surface.classList.toggle("on-photo", Boolean(photo));
    this.#setErasing(this.#isErasing && !isEmpty);
    $(".hint").hidden = !isEmpty;
    $(".clear").disabled = $(".erase").disabled = isEmpty;
  }
}
