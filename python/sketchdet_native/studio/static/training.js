// The ink view's training set: labelled drawings, which can be saved, reopened and trained on.
import { counted, download, downloadLines, html, iconButton, line, svg } from "./elements.js";
import { fitted, SIDE } from "./pad.js";
import { ask, fetchFile } from "./requests.js";

const FEWEST_DRAWINGS = 3;
const MOST_SHOWN = 24; // Per category: the latest ones.

export const miniature = (...shapes) => svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, "aria-hidden": "true" }, ...shapes);

export class TrainingSet {
  #training = new Set();
  trained = []; // The categories of which the server holds a model.

  // `records` are lines of a Quick, Draw! file.
  constructor(view, { colourOf, onChange, onTrained }) {
    Object.assign(this, { view, colourOf, onChange, onTrained });
    this.records = view.saved.records ?? [];
  }

  of = (category) => this.records.filter((record) => record.word === category);

  add(records) {
    const known = new Set(this.records.map((record) => JSON.stringify(record)));
    this.#set([...this.records, ...records.filter((record) => !known.has(JSON.stringify(record)))]);
  }

  #set(records) {
    this.records = records;
    this.show();
    this.onChange();
  }

  async #train(category) {
    this.#training.add(category);
    this.show();
    try {
      await ask("ink/train", { category, records: this.of(category) });
      await this.onTrained(category);
    } finally {
      this.#training.delete(category);
      this.show();
    }
  }

  #item(record) {
    const lines = fitted(record.drawing.map(([xs, ys]) => xs.map((x, k) => [x, ys[k]])));
    return html("li", {}, miniature(...lines.map((points, k) => line(points, { stroke: this.colourOf(record.parts[k]) }))),
      iconButton("wrong", "Remove this drawing", () => this.#set(this.records.filter((each) => each !== record))));
  }

  // A model learns one category, so each gets buttons and a file of its own.
  #section(category, records) {
    const { task } = this.view;
    const lacking = FEWEST_DRAWINGS - records.length;
    const button = (text, isEnabled, job, kind) => html("button", { class: kind, disabled: isEnabled ? undefined : "", onclick: task(job) }, text);
    const isTraining = this.#training.has(category);
    return html("section", { class: "category" },
      html("div", { class: "heading" }, html("h3", {}, category),
        html("p", {}, counted(records.length, "drawing") + (lacking > 0 ? `; add ${lacking} more to train` : ""))),
      html("ol", { class: "miniatures" }, ...records.slice(-MOST_SHOWN).map((record) => this.#item(record))),
      html("div", { class: "row" },
        button(isTraining ? "Training…" : "Train", lacking <= 0 && !isTraining, () => this.#train(category), "primary"),
        button("Save set", true, () => downloadLines(`${category}.ndjson`, records)),
        button("Save model", this.trained.includes(category), async () =>
          download(`${category}.inkmodel`, await fetchFile("ink/model", { category })))));
  }

  show() {
    const categories = [...Map.groupBy(this.records, (record) => record.word)];
    this.view.$("#set").replaceChildren(...categories.map(([category, records]) => this.#section(category, records)));
  }
}
