// The taught detector's matches in each picture, and which of them the user accepts.
import { colour, counted, html, rectangle, svg, swatch, traced } from "./elements.js";
import { verdictButtons } from "./hits.js";

const MOST_CARDS = 60; // Shown at first. The counts and the annotations hold all matches.
const CONTEXT = 0.65; // A card shows this much of a match's longer side, each way from its centre.

const centre = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
const holds = ([x0, y0, x1, y1], [x, y]) => Math.abs(2 * x - x0 - x1) < (x1 - x0) / 2 && Math.abs(2 * y - y0 - y1) < (y1 - y0) / 2;

function differenceFlags({ differences = [] }) {
  const kinds = Object.entries(Object.groupBy(differences, (each) => each.kind)).sort();
  return kinds.map(([kind, own]) => html("span", { class: `flag ${kind}` }, kind === "unchecked" ? kind : `${own.length} ${kind}`));
}

export class Review {
  found = new Map(); // The record of each searched picture, by its key.
  labels = [];
  #cards = MOST_CARDS;
  #crops = new WeakMap(); // A match keeps its loaded picture.

  constructor(view, { onChange, onReveal }) {
    Object.assign(this, { view, onChange, onReveal });
    // A verdict is about a place in a picture, so it outlasts a change of the examples or options.
    this.verdicts = view.saved.verdicts ?? {}; // By a picture's key: [{ label, at, verdict }]
    view.$("#more-found").onclick = () => {
      this.#cards += MOST_CARDS;
      onChange();
    };
  }

  colourOf = (label) => colour(this.labels.indexOf(label), 0.82);

  #verdict = (key, { label, box }) => this.verdicts[key]?.find((each) => each.label === label && holds(box, each.at));

  #setVerdict(key, match, verdict) {
    const others = (this.verdicts[key] ?? []).filter((each) => each !== this.#verdict(key, match));
    this.verdicts[key] = verdict === undefined ? others : [...others, { label: match.label, at: centre(match.box), verdict }];
    this.onChange();
  }

  // The matches that reach the threshold or were accepted, with the rejected ones among them.
  #listed(key) {
    const threshold = this.view.$("#threshold").valueAsNumber;
    const all = this.found.get(key)?.detections ?? [];
    return all.filter((match) => match.score >= threshold || this.#verdict(key, match)?.verdict);
  }

  #isRejected = (key, match) => this.#verdict(key, match)?.verdict === false;

  accepted = (key) => this.#listed(key).filter((match) => !this.#isRejected(key, match));

  // An annotation covers the whole object, also where its outline is hidden.
  get records() {
    const annotation = ({ label, score, box, outline }) => ({ label, score, box, contours: outline });
    return [...this.found].map(([key, record]) => ({ ...record, detections: this.accepted(key).map(annotation) }));
  }

  #marks = (match) => [
    rectangle(match.box, { class: "match", stroke: this.colourOf(match.label) }),
    traced(match.contours, this.colourOf(match.label)),
    ...(match.differences ?? []).map(({ box, kind }) => rectangle(box, { class: `difference ${kind}` })),
  ];

  shapes = (key) => this.accepted(key).flatMap(this.#marks);

  #crop(key, match, box) {
    const { width, height } = this.found.get(key);
    const [x0, y0, x1, y1] = box.map((value, k) => Math.round(Math.min(Math.max(value, 0), k % 2 ? height : width)));
    const href = `/photos/${key}/crop?${new URLSearchParams({ x0, y0, x1, y1 })}`;
    if (!this.#crops.has(match)) this.#crops.set(match, svg("image", { href, x: x0, y: y0, width: x1 - x0, height: y1 - y0 }));
    return this.#crops.get(match);
  }

  #card({ key }, match, number) {
    const [x, y] = centre(match.box);
    const reach = CONTEXT * Math.max(match.box[2] - match.box[0], match.box[3] - match.box[1]);
    const crop = svg("svg", { class: "photo", viewBox: `${x - reach} ${y - reach} ${2 * reach} ${2 * reach}`, "aria-hidden": "true" },
      this.#crop(key, match, [x - reach, y - reach, x + reach, y + reach]),
      ...this.#marks(match));
    return html("li", { class: this.#isRejected(key, match) ? "card rejected" : "card" },
      html("button", { class: "picture", "aria-label": `Show match ${number + 1}`, onclick: () => this.onReveal(match.box) },
        crop, ...differenceFlags(match)),
      html("span", { class: "score", title: match.label }, match.score.toFixed(2)),
      ...verdictButtons(this.#verdict(key, match)?.verdict, (verdict) => this.#setVerdict(key, match, verdict), ["Accept", "Reject"]));
  }

  #countRow(label, picture) {
    const count = (key) => this.accepted(key).filter((match) => match.label === label).length;
    const total = [...this.found.keys()].reduce((sum, key) => sum + count(key), 0);
    return html("tr", {}, html("th", { scope: "row" }, swatch(this.colourOf(label)), label),
      html("td", { class: "here" }, String(count(picture?.key))), html("td", { class: "total" }, String(total)));
  }

  show(picture) {
    const { $ } = this.view;
    // Those that need a look come first: the ones that differ, and then the weakest.
    const doubt = (match) => (match.differences?.length ? 1 : 0) - match.score;
    const listed = this.#listed(picture?.key).sort((one, other) => doubt(other) - doubt(one));
    const differing = this.accepted(picture?.key).filter((match) => match.differences?.length).length;
    $("#counts").hidden = !this.labels.length;
    $("#counts tbody").replaceChildren(...this.labels.map((label) => this.#countRow(label, picture)));
    $("#searched").textContent = `In ${counted(this.found.size, "picture")}`;
    $("#counts").classList.toggle("single", this.found.size < 2);
    $("#found").replaceChildren(...listed.slice(0, this.#cards).map((match, k) => this.#card(picture, match, k)));
    $("#found-heading").hidden = !listed.length;
    $("#found-note").textContent = differing ? `${differing} ${differing > 1 ? "differ" : "differs"} from the example` : "weakest first";
    $("#more-found").hidden = listed.length <= this.#cards;
  }
}
