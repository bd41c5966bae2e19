// A picture that can be zoomed and moved, and on which one drags. Points are in the picture's pixels.
import { html, iconButton, svg } from "./elements.js";

const MOST_SCREEN_PX = 16; // Per pixel of the picture.
const WHEEL_ZOOM = 1.002; // Per pixel of scrolling.
const BUTTON_ZOOM = 1.6;
const CLICK_PX = 6; // A pointer that moves less than this has not dragged.

export class Stage {
  #picture = svg("image", { preserveAspectRatio: "none" });
  #source;
  #size = [1, 1];
  #centre = [0, 0];
  #zoom = 1; // At 1 the whole picture just fits.
  #pointers = new Map();
  #path = null;
  shapes = svg("g");
  draft = svg("g");
  onZoom = () => {};

  // `onDrag(path, isDone)` gets the points of a drag so far. `moves()` says whether a drag moves the picture instead.
  constructor(frame, { onDrag, moves }) {
    Object.assign(this, { frame, onDrag, moves });
    this.surface = svg("svg", {
      role: "img", "aria-label": "The picture",
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#move(event),
      onlostpointercapture: (event) => this.#release(event),
    }, this.#picture, this.shapes, this.draft);
    this.surface.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(WHEEL_ZOOM ** -event.deltaY, this.#at(event));
    }, { passive: false });
    frame.prepend(this.surface);
    frame.append(html("div", { class: "zoom" },
      iconButton("smaller", "Zoom out", () => this.zoomBy(1 / BUTTON_ZOOM)), iconButton("larger", "Zoom in", () => this.zoomBy(BUTTON_ZOOM))));
    new ResizeObserver(() => this.#place()).observe(frame);
  }

  // Screen pixels per pixel of the picture.
  get scale() {
    return this.#zoom * Math.min(this.frame.clientWidth / this.#size[0], this.frame.clientHeight / this.#size[1]);
  }

  open({ key, width, height }) {
    this.#source = `/photos/${key}/full`;
    for (const [name, value] of Object.entries({ href: this.#source, width, height })) this.#picture.setAttribute(name, value);
    this.#size = [width, height];
    this.zoomBy(0);
  }

  // Another picture of the same size, or with null the one that was opened.
  showInstead(address) {
    if (this.#picture.getAttribute("href") !== (address ?? this.#source)) this.#picture.setAttribute("href", address ?? this.#source);
  }

  // Keeps the point `about` where it is on the screen. A factor of 0 shows the whole picture.
  zoomBy(factor, about = this.#centre) {
    const zoom = Math.max(this.#zoom * Math.min(factor, MOST_SCREEN_PX / this.scale), 1);
    this.#centre = about.map((value, axis) => value + (this.#centre[axis] - value) * this.#zoom / zoom);
    this.#zoom = zoom;
    this.#place();
  }

  // Brings a box to the middle, with some of its surroundings.
  reveal([x0, y0, x1, y1]) {
    this.zoomBy(Math.min(this.frame.clientWidth / (x1 - x0), this.frame.clientHeight / (y1 - y0)) / this.scale / 3);
    this.#centre = [(x0 + x1) / 2, (y0 + y1) / 2];
    this.#place();
  }

  #place() {
    if (!this.scale) return; // The view is hidden.
    const span = [this.frame.clientWidth / this.scale, this.frame.clientHeight / this.scale];
    this.#centre = this.#centre.map((value, axis) => {
      const half = Math.min(span[axis], this.#size[axis]) / 2;
      return Math.min(Math.max(value, half), this.#size[axis] - half);
    });
    this.surface.setAttribute("viewBox", [...this.#centre.map((value, axis) => value - span[axis] / 2), ...span].join(" "));
    this.surface.style.setProperty("--screen-px", `${1 / this.scale}px`);
    this.onZoom();
  }

  #at({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.surface.getScreenCTM().inverse());
    return [x, y].map((value, axis) => Math.round(Math.min(Math.max(value, 0), this.#size[axis]) * 10) / 10);
  }

  #press(event) {
    this.surface.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    // A second finger turns a drag into a pinch.
    this.#path = this.#pointers.size === 1 && event.button === 0 && !this.moves() ? [this.#at(event)] : null;
    this.draft.replaceChildren();
  }

  #move(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    const other = [...this.#pointers.values()].find((each) => each !== last);
    this.#pointers.set(event.pointerId, event);
    if (this.#path) {
      this.#path.push(this.#at(event));
      return this.onDrag(this.#path, false);
    }
    const shift = [event.clientX - last.clientX, event.clientY - last.clientY];
    this.#centre = this.#centre.map((value, axis) => value - shift[axis] / this.scale / this.#pointers.size);
    const gap = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    this.zoomBy(other ? gap(event) / gap(last) : 1);
  }

  #release(event) {
    this.#pointers.delete(event.pointerId);
    const path = this.#path;
    this.#path = null;
    this.draft.replaceChildren();
    if (path) this.onDrag(path, true);
  }

  #hasMoved = (path) => [0, 1].map((axis) => Math.abs(path.at(-1)[axis] - path[0][axis]) * this.scale >= CLICK_PX);

  isClick = (path) => !this.#hasMoved(path).includes(true);

  isBox = (path) => !this.#hasMoved(path).includes(false);
}
