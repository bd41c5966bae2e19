// The photos that a search has found: their cards, and the viewer that steps through them.
import { html, iconButton, svg, traced } from "./elements.js";

const OUTLINE_COLOUR = "#4dff88";

function outlined({ key, name, record }, size) {
  const { width, height } = record;
  return svg("svg", { class: "photo", viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": name },
    svg("image", { href: `/photos/${key}/${size}`, width, height, preserveAspectRatio: "none" }),
    traced(record.detections.flatMap((each) => each.contours), OUTLINE_COLOUR));
}

// `verdict` is true, false or undefined. A click on the pressed button takes the mark back.
export const verdictButtons = (verdict, onVerdict, [right, wrong]) => [
  iconButton("right", right, () => onVerdict(verdict === true ? undefined : true), { "aria-pressed": verdict === true }),
  iconButton("wrong", wrong, () => onVerdict(verdict === false ? undefined : false), { "aria-pressed": verdict === false }),
];

export class Hits {
  #matches = [];
  #stepping = []; // The viewer keeps the order in which it was opened, while marks rearrange the list.
  #place = 0;
  #viewer = document.querySelector("#viewer");

  constructor(list, { verdictOf, onVerdict }) {
    Object.assign(this, { list, verdictOf, onVerdict });
    const viewer = this.#viewer;
    viewer.querySelector("#previous").onclick = () => this.#view(this.#place - 1);
    viewer.querySelector("#next").onclick = () => this.#view(this.#place + 1);
    viewer.onclick = (event) => {
      if (event.target === viewer) viewer.close();
    };
    addEventListener("keydown", ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step && viewer.open) this.#view(this.#place + step);
    });
  }

  show(matches) {
    const pictures = new Map([...this.list.children].map((item) => [item.dataset.key, item.querySelector("image")]));
    this.#matches = matches;
    this.list.replaceChildren(...matches.map((match, place) => this.#card(match, place, pictures.get(match.key))));
    if (this.#viewer.open) this.#showVerdict();
  }

  #buttons(match) {
    const labels = ["Right: more like this", "Wrong: fewer like this"];
    return verdictButtons(this.verdictOf(match), (verdict) => this.onVerdict(match, verdict), labels);
  }

  // A photo that stays among the matches keeps its loaded picture.
  #card(match, place, loaded) {
    const picture = outlined(match, "small");
    if (loaded) picture.firstChild.replaceWith(loaded);
    const onclick = () => {
      this.#stepping = this.#matches;
      this.#view(place);
      this.#viewer.showModal();
    };
    return html("li", { class: "card", "data-key": match.key, "data-sureness": match.sureness ?? undefined },
      html("button", { class: "picture", title: match.name, onclick }, picture, html("span", { class: "flag" }, match.sureness ?? "")),
      html("span", { class: "name" }, html("bdi", {}, match.name)),
      ...this.#buttons(match));
  }

  #view(place) {
    const match = this.#stepping[place];
    if (!match) return;
    const $ = (selector) => this.#viewer.querySelector(selector);
    const [best] = match.record.detections;
    this.#place = place;
    $("h2").textContent = match.name;
    $("#place").textContent = `${place + 1} of ${this.#stepping.length}${best ? ` · outline scores ${best.score.toFixed(2)}` : ""}`;
    $(".frame").replaceChildren(outlined(match, "full"));
    $("#previous").disabled = place === 0;
    $("#next").disabled = place === this.#stepping.length - 1;
    this.#showVerdict();
  }

  #showVerdict() {
    this.#viewer.querySelector(".verdict").replaceChildren(...this.#buttons(this.#stepping[this.#place]));
  }
}
