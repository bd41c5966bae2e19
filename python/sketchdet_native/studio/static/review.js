// Shows a count: numbered outlines on the stage, and cards of the closest calls.
import { around, centre, median, sides } from "./boxes.js";
import { html, svg, traced } from "./elements.js";
import { verdictButtons } from "./hits.js";

const CARDS = 6; // Shown at first, and added by each "Show more".
const CONTEXT = 1.5; // A card shows so many times a match's longer side.
const GROWTH = 0.08; // Of a match's size: how far outside it its frame lies.
const TRACED_FROM_PX = 90; // On the screen. A smaller match would be hidden by its own outline.
const RIMMED_FROM_PX = 12; // On the screen. A smaller match has a thin frame.
const NUMBERED_FROM_PX = 30; // On the screen: the usual distance between matches, from which numbers fit between.
const SPACING_SAMPLES = 40;

function usualSpacing(matches) {
  const centres = matches.map(({ box }) => centre(box));
  const step = Math.ceil(centres.length / SPACING_SAMPLES);
  const toNearest = ([x, y], k) =>
    centres.reduce((least, other, j) => (j === k * step ? least : Math.min(least, Math.hypot(other[0] - x, other[1] - y))), Infinity);
  return median(centres.filter((_, k) => k % step === 0).map(toNearest));
}

// Path data for a frame with round corners.
function frameAround({ box }) {
  const [width, height] = sides(box).map((side) => side * (1 + GROWTH));
  const [x0, y0, x1, y1] = around(centre(box), [width, height]).map((value) => Math.round(value * 10) / 10);
  const r = Math.round(Math.min(width, height) / 4);
  return `M${x0} ${y0 + r}q0 ${-r} ${r} ${-r}H${x1 - r}q${r} 0 ${r} ${r}V${y1 - r}q0 ${r} ${-r} ${r}H${x0 + r}q${-r} 0 ${-r} ${-r}z`;
}

export class Review {
  #cards = CARDS;
  #crops = new Map(); // A card keeps its loaded picture, by its address.
  #matches = [];
  #spacing;
  #frames = svg("g");
  #outlines = svg("g");
  #numbers = svg("g", { class: "numbers" });

  constructor(view, stage, { colourOf, onVerdict, onShow }) {
    Object.assign(this, { view, stage, colourOf, onVerdict });
    stage.onZoom = () => this.#fitZoom();
    view.$("#more-found").onclick = () => {
      this.#cards += 4 * CARDS;
      onShow();
    };
  }

  // One path for many frames is drawn much faster than a shape for each. A white rim sets them off from a busy photo.
  #framed(matches) {
    const groups = [...Map.groupBy(matches, ({ label, mark }) => `${Boolean(mark)} ${label}`).values()];
    const paths = groups.map((group) => ({ ...group[0], d: group.map(frameAround).join("") }));
    return [
      ...paths.map(({ d }) => svg("path", { class: "rim", d })),
      ...paths.map(({ d, label, mark }) => svg("path", { class: mark ? "match vouched" : "match", color: this.colourOf(label), d })),
    ];
  }

  shapes(matches, rejected) {
    const cross = ({ box: [x0, y0, x1, y1] }) => svg("path", { class: "rejected", d: `M${x0} ${y0}L${x1} ${y1}M${x1} ${y0}L${x0} ${y1}` });
    [this.#matches, this.#spacing] = [matches, usualSpacing(matches)];
    this.#frames.replaceChildren(...this.#framed(matches), ...rejected.map(cross));
    this.#numbers.replaceChildren();
    this.#outlines.replaceChildren();
    this.#fitZoom();
    return [this.#frames, this.#outlines, this.#numbers];
  }

  // Gives a group a shape for each match, or empties it.
  #fill(group, isShown, shapeOf) {
    if (isShown !== group.hasChildNodes()) group.replaceChildren(...(isShown ? this.#matches.map(shapeOf) : []));
  }

  #fitZoom() {
    const { scale } = this.stage;
    const sizePx = median(this.#matches.map(({ box }) => Math.min(...sides(box)))) * scale;
    this.#frames.classList.toggle("tiny", sizePx < RIMMED_FROM_PX);
    this.#fill(this.#outlines, sizePx >= TRACED_FROM_PX, ({ outline, label }) => traced(outline, this.colourOf(label)));
    this.#fill(this.#numbers, this.#spacing * scale >= NUMBERED_FROM_PX, ({ box, label }, k) =>
      svg("text", { x: centre(box)[0], y: box[1], dy: "-0.35em", stroke: this.colourOf(label) }, String(k + 1)));
  }

  #card(key, size, match, number, crops) {
    const side = CONTEXT * Math.max(...sides(match.box));
    const seen = around(centre(match.box), [side, side]);
    const [x0, y0, x1, y1] = seen.map((value, k) => (k < 2 ? Math.floor : Math.ceil)(Math.min(Math.max(value, 0), k % 2 ? size.height : size.width)));
    const href = `/photos/${key}/crop?${new URLSearchParams({ x0, y0, x1, y1 })}`;
    this.#crops.set(href, crops.get(href) ?? svg("image", { href, x: x0, y: y0, width: x1 - x0, height: y1 - y0 }));
    const reveal = () => {
      this.stage.reveal(match.box);
      this.stage.frame.scrollIntoView({ block: "nearest" });
    };
    return html("li", { class: number ? "card" : "card missed" },
      html("button", { class: "picture", "aria-label": number ? `Show match ${number}` : "Show a near miss", title: match.label, onclick: reveal },
        svg("svg", { class: "photo", viewBox: `${seen[0]} ${seen[1]} ${side} ${side}`, "aria-hidden": "true" }, this.#crops.get(href), ...this.#framed([match])),
        html("span", { class: "flag" }, String(number ?? "not counted"))),
      html("span", { class: "score" }, match.score.toFixed(2)),
      ...verdictButtons(undefined, (isRight) => this.onVerdict(match, isRight), ["Accept", "Reject"]));
  }

  // The near misses have no number, since they are not counted.
  showCards(key, size, matches, nearMisses, threshold) {
    const { $ } = this.view;
    const margin = ({ match }) => Math.abs(match.score - threshold);
    const open = [...matches.map((match, k) => ({ match, number: k + 1 })), ...nearMisses.map((match) => ({ match }))]
      .filter(({ match }) => !match.mark).sort((one, other) => margin(one) - margin(other));
    const crops = this.#crops;
    this.#crops = new Map();
    $("#found").replaceChildren(...open.slice(0, this.#cards).map(({ match, number }) => this.#card(key, size, match, number, crops)));
    $("#found-heading").hidden = !open.length;
    $("#more-found").hidden = open.length <= this.#cards;
  }
}
