// What the views share: messages, opened files, and work that survives a reload.
import { html } from "./elements.js";

export class View {
  #name;
  #busy = 0;

  // Work is kept in the browser under the name `keptAs`. Or else it begins from the promise of a `sample`.
  constructor(element, { keptAs, sample }) {
    Object.assign(this, { element, sample });
    this.#name = keptAs;
    element.ariaBusy = "false";
    this.saved = (keptAs && JSON.parse(localStorage.getItem(keptAs))) ?? {};
  }

  $ = (selector) => this.element.querySelector(selector);

  say(text) {
    this.$(".message").textContent = text;
  }

  // Wraps `job` so that the view shows that it runs, and its failure as text.
  task = (job) => async (...values) => {
    this.element.ariaBusy = String(++this.#busy > 0);
    try {
      await job(...values);
    } catch (error) {
      this.say(error.message);
    } finally {
      this.element.ariaBusy = String(--this.#busy > 0);
    }
  };

  get #controls() {
    return [...this.element.querySelectorAll("[data-kept]")];
  }

  // Keeps `work`, and the values of the controls that are marked data-kept.
  keep(work) {
    if (!this.#name) return;
    const controls = this.#controls.map(({ id, type, checked, value }) => [id, type === "checkbox" ? checked : value]);
    try {
      localStorage.setItem(this.#name, JSON.stringify({ ...work, controls: Object.fromEntries(controls) }));
    } catch {
      this.say("The browser has no room to keep this work. Save it before you leave the page.");
    }
  }

  restoreControls() {
    for (const control of this.#controls) {
      const value = this.saved.controls?.[control.id];
      const isOffered = !control.options || [...control.options].some((option) => option.value === value);
      if (value !== undefined && isOffered) control[control.type === "checkbox" ? "checked" : "value"] = value;
    }
  }

  // Calls `open` with each file that is chosen after a click on `button`.
  chooseFiles(button, open) {
    const chooser = html("input", { type: "file", hidden: "", multiple: "" });
    button.after(chooser);
    button.onclick = () => chooser.click();
    chooser.onchange = async () => {
      await this.#openAll([...chooser.files], open);
      chooser.value = "";
    };
  }

  dropFiles(open) {
    addEventListener("dragover", (event) => event.preventDefault());
    addEventListener("drop", (event) => {
      event.preventDefault();
      if (!this.element.hidden) this.#openAll([...event.dataTransfer.files], open);
    });
  }

  async #openAll(files, open) {
    this.say("");
    for (const file of files) await this.task(open)(file);
  }
}
