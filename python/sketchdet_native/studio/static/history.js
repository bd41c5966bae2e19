// Undo and redo, by button and by key, for a view whose work is one value that is replaced and never changed.
import { toolButton } from "./elements.js";

export class History {
  #past = [];
  #future = [];

  // `swap(work)` puts that work in place, and returns the work that it replaces.
  constructor(view, { swap, isBusy = () => false }) {
    const travel = (from, to) => {
      if (!from.length || isBusy()) return;
      to.push(swap(from.pop()));
      this.#show();
    };
    this.undo = toolButton("undo", "Undo", () => travel(this.#past, this.#future));
    this.redo = toolButton("redo", "Redo", () => travel(this.#future, this.#past));
    addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey) || view.element.hidden || event.target.type === "text") return;
      const key = event.key.toLowerCase();
      if (key === "z" || key === "y") (key === "y" || event.shiftKey ? this.redo : this.undo).click();
    });
    this.#show();
  }

  remember(work) {
    this.#past.push(work);
    this.#future.length = 0;
    this.#show();
  }

  #show() {
    this.undo.disabled = !this.#past.length;
    this.redo.disabled = !this.#future.length;
  }
}
