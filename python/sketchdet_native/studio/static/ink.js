// The view that names each stroke's part, and collects corrected drawings for training.
import { counted, downloadLines, html, line, svg } from "./elements.js";
import { Pad, SIDE } from "./pad.js";
import { ask, coalesced, reporting } from "./requests.js";

const UNNAMED_COLOUR = "#98a1b0";
const miniature = (...shapes) => svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, "aria-hidden": "true" }, ...shapes);

export function startInk(view) {
  const $ = (selector) => view.querySelector(selector);
  const guesses = new WeakMap(); // The model's name for a stroke. The user's own is the stroke's label.
  const addedParts = [];
  const kept = [];
  let model = { category: "", parts: [] };
  let isSaved = true;

  const nameOf = (stroke) => stroke.label ?? guesses.get(stroke) ?? "";
  const parts = () => [...new Set([...model.parts, ...addedParts, ...pad.strokes.map(nameOf).filter(Boolean)])];
  const colourOf = (name) => (name ? `oklch(0.58 0.18 ${(255 + 137.5 * parts().indexOf(name)) % 360})` : UNNAMED_COLOUR);
  const coloured = (stroke) => line(stroke.points, { stroke: colourOf(nameOf(stroke)) });

  function strokeCard(stroke, number) {
    const choice = html("select", { "aria-label": `Part of stroke ${number + 1}` },
      ...parts().map((name) => html("option", { value: name }, name)));
    choice.value = nameOf(stroke);
    choice.onchange = () => pad.replace(pad.strokes.with(number, { ...stroke, label: choice.value }));
    const context = svg("path", { class: "context", d: pad.points.map((points) => `M${points.join(" ")}`).join("") });
    return html("li", { class: stroke.label ? "corrected" : "" }, miniature(context, coloured(stroke)), choice);
  }

  function show() {
    const corrected = pad.strokes.filter((stroke) => stroke.label).length;
    if (!pad.isDrawing) pad.overlay(pad.strokes.map(coloured));
    $("#strokes").replaceChildren(...pad.strokes.map(strokeCard));
    $("#no-strokes").hidden = pad.strokes.length > 0;
    $(".status").textContent = pad.strokes.length ? `${counted(pad.strokes.length, "stroke")}, ${corrected} named by you` : "";
    $("#ink-hint").textContent = `Draw one ${model.category}`;
    $("#keep").disabled = !pad.strokes.length || !pad.strokes.every(nameOf);
    $("#set").replaceChildren(...kept.map((each) => each.item));
    $("#set-size").textContent = counted(kept.length, "drawing") + (isSaved ? "" : ", not saved");
    $("#save-set").disabled = !kept.length;
  }

  const label = coalesced(reporting(view, async () => {
    const { strokes } = pad;
    $("#keep").disabled = true;
    model = await ask("ink/label", { model: $("#model").value, strokes: pad.points });
    strokes.forEach((stroke, k) => guesses.set(stroke, model.labels[k]));
    show();
  }));

  async function keep() {
    const category = $("#category").value.trim();
    if (!category) {
      $("#category").focus();
      throw new Error("Say what the drawing shows, under Category.");
    }
    $("#keep").disabled = true;
    const remove = html("button", { "aria-label": "Remove this drawing" }, "×");
    const item = html("li", {}, miniature(...pad.strokes.map(coloured)), remove);
    const record = await ask("ink/record", { strokes: pad.points, labels: pad.strokes.map(nameOf), category });
    remove.onclick = () => {
      kept.splice(kept.findIndex((each) => each.item === item), 1);
      isSaved = !kept.length;
      show();
    };
    kept.push({ record, item });
    isSaved = false;
    pad.replace([]);
  }

  const pad = new Pad(view, "ink/drawing", label);
  $("#model").onchange = label;
  $("#keep").onclick = reporting(view, keep);
  $("#new-part").onchange = ({ target }) => {
    if (target.value.trim()) addedParts.push(target.value.trim());
    target.value = "";
    show();
  };
  $("#save-set").onclick = () => {
    // A model learns one category, so each gets a file of its own.
    const records = kept.map((each) => each.record);
    for (const [word, own] of Map.groupBy(records, (record) => record.word)) downloadLines(`${word}.ndjson`, own);
    isSaved = true;
    show();
  };
  addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
  reporting(view, async () => {
    const { names } = await ask("ink/models");
    $("#model").append(...names.map((name) => html("option", { value: name }, name)));
    await label();
  })();
}
