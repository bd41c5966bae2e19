// What counting and inspecting share: the pictures, the stage with its tools, and work that can be undone.
import { boxOf } from "./boxes.js";
import { line, rectangle, toolButton, traced } from "./elements.js";
import { History } from "./history.js";
import { ask } from "./requests.js";
import { Stage } from "./stage.js";

const BRUSH_PX = 18; // On the screen.
const EDGE_COLOUR = "#ffd23f";

const painted = ({ points, width }) => line(points, { class: "ignored", "stroke-width": width });

// A picture is { key, name }, and an example { picture: its key, box, ignore: [{ points, width }] }.
export class Desk {
  #opened;
  #folder = [];
  #edges = new WeakMap(); // What was taught, by example.
  picture; // The one on the stage.
  work;

  // `onChange` follows a change of the work, and `onLook` one of the picture. `onShow` asks for a new drawing alone.
  constructor(view, studio, { onChange, onLook, onShow, onBox, onClick, onPaint }) {
    Object.assign(this, { view, studio, onChange, onLook, onShow });
    const { $ } = view;
    this.#opened = view.saved.run === studio.run ? view.saved.opened ?? [] : []; // Opened files last as long as the server.
    this.stage = new Stage($(".stage"), {
      moves: () => this.tool === "move",
      onDrag: (path, isDone) => {
        if (!this.picture) return;
        const brush = { points: path, width: BRUSH_PX / this.stage.scale };
        const isPainting = this.tool === "ignore";
        if (!isDone) this.stage.draft.replaceChildren(isPainting ? painted(brush) : rectangle(boxOf(path), { class: "example" }));
        else if (isPainting) onPaint(brush);
        else if (this.stage.isClick(path)) onClick?.(path[0]);
        else if (this.stage.isBox(path)) onBox(boxOf(path));
        else view.say("That box is too thin. Zoom in with the wheel or the + button, and drag again.");
      },
    });
    this.history = new History(view, { swap: (work) => this.#swap(work) });
    const opener = toolButton("open", "Open");
    $(".tools").prepend(opener);
    $(".tools").append(this.history.undo, this.history.redo);
    $(".choice.tool").onchange = onShow;
    view.chooseFiles(opener, (file) => this.#open(file));
    view.dropFiles((file) => this.#open(file));
    view.restoreControls();
  }

  get tool() {
    return this.view.$(".tool :checked").value;
  }

  get pictures() {
    return [...this.#opened, ...this.#folder];
  }

  find = (key) => this.pictures.find((picture) => picture.key === key);

  // `firstWork(sample)` gives the work to begin with, once the pictures are known.
  async start(firstWork) {
    const sample = await this.view.sample;
    this.#folder = (sample ?? await ask("pictures")).pictures;
    this.work = firstWork(sample);
    this.onChange();
    const first = this.find(this.view.saved.picture) ?? this.pictures[0];
    if (first) await this.look(first);
  }

  change(fields) {
    this.history.remember(this.#swap({ ...this.work, ...fields }));
  }

  #swap(work) {
    const earlier = this.work;
    this.work = work;
    this.view.say("");
    this.onChange();
    return earlier;
  }

  async look(picture) {
    if (picture === this.picture) return;
    const size = await ask(`pictures/${picture.key}`);
    this.stage.open({ ...picture, ...size });
    this.picture = picture;
    this.view.$(".hint").hidden = true;
    this.view.$(".picture-name").textContent = picture.name;
    this.onLook();
  }

  async #open(file) {
    const pages = (await ask("pictures", file)).pictures;
    this.#opened = [...this.#opened.filter(({ key }) => !pages.some((page) => page.key === key)), ...pages];
    await this.look(pages[0]);
  }

  keep() {
    this.view.keep({ work: this.work, opened: this.#opened, picture: this.picture?.key, run: this.studio.run });
  }

  // Its edges would hide a small object, so they show only while one paints over them.
  exampleShapes(example) {
    const isPainting = this.tool === "ignore";
    if (isPainting && !this.#edges.has(example)) {
      this.#edges.set(example, []);
      this.view.task(async () => {
        this.#edges.set(example, (await ask("edges", example)).contours);
        this.onShow();
      })();
    }
    return [
      ...example.ignore.map(painted),
      ...(isPainting ? [traced(this.#edges.get(example), EDGE_COLOUR)] : []),
      rectangle(example.box, { class: "example" }),
    ];
  }
}
