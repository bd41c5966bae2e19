// The view that reads a page of ink or names the parts of one drawing, and collects drawings for training.
import { colour, counted, download, html, line, rectangle, svg, swatch } from "./elements.js";
import { fitted, onPhoto, Pad } from "./pad.js";
import { ask, coalesced, fetchFile } from "./requests.js";
import { miniature, TrainingSet } from "./training.js";

const UNNAMED_COLOUR = "#98a1b0";
const WHOLE = "whole"; // The part name of every stroke in a new category, until the user names some.
const NEW = "new:";
const BOX_MARGIN = 5;

const plain = (name) => name.replaceAll("_", " ");

export function startInk(view, studio) {
  const { $ } = view;
  if (view.saved.run !== studio.run) for (const stroke of view.saved.strokes ?? []) delete stroke.photo; // It has gone with the server.
  const guesses = new WeakMap(); // The model's name for a stroke. The user's own is the stroke's label.
  const addedParts = view.saved.addedParts ?? [];
  const names = []; // Every name so far, in the order that gives each its colour.
  let modelParts = [];
  let objects = [];
  let tidy = null; // The page with clean shapes, as SVG, if it shows a diagram.

  // The choice is a kind and a name: "page:diagram", "parts:face", "trained:kite" or "new:".
  const readsPage = () => $("#model").value.startsWith("page:");
  const category = () => $("#category").value.trim();
  const nameOf = (stroke) => (readsPage() ? undefined : stroke.label) ?? guesses.get(stroke) ?? "";
  const parts = () => [...new Set([
    ...modelParts, ...set.of(category()).flatMap((record) => record.parts), ...addedParts, ...pad.strokes.map(nameOf).filter(Boolean),
  ])];

  function colourOf(name) {
    if (name && !names.includes(name)) names.push(name);
    return name ? colour(names.indexOf(name) + 3) : UNNAMED_COLOUR;
  }

  const coloured = (stroke) => line(stroke.points, { stroke: colourOf(nameOf(stroke)) });

  function strokeCard(stroke, number) {
    const choice = html("select", { "aria-label": `Part of stroke ${number + 1}` },
      ...parts().map((name) => html("option", { value: name }, name)));
    choice.value = nameOf(stroke);
    choice.onchange = () => pad.replace(pad.strokes.with(number, { ...stroke, label: choice.value }));
    const context = svg("path", { class: "context", d: pad.points.map((points) => `M${points.join(" ")}`).join("") });
    return html("li", { class: stroke.label ? "corrected" : "" }, miniature(context, coloured(stroke)), choice);
  }

  function objectShapes({ category: name, box }) {
    if (["arrow", "text"].includes(name)) return [];
    const grown = box.map((value, k) => value + (k < 2 ? -BOX_MARGIN : BOX_MARGIN));
    return [
      rectangle(grown, { class: "object", stroke: colourOf(name), rx: 4 }),
      svg("text", { x: grown[0] + 2, y: Math.max(grown[1] - 4, 16), fill: colourOf(name) }, plain(name)),
    ];
  }

  const objectCount = ([name, own]) => html("li", {}, swatch(colourOf(name)), html("span", {}, plain(name)), html("b", {}, String(own.length)));

  function show() {
    const isPage = readsPage();
    const { strokes } = pad;
    const settled = pad.isDrawing ? strokes.slice(0, -1) : strokes;
    pad.overlay([...settled.map(coloured), ...objects.flatMap(objectShapes)]);
    view.element.classList.toggle("reads-page", isPage);
    $("#objects").replaceChildren(...[...Map.groupBy(objects, (each) => each.category)].map(objectCount));
    $("#strokes").replaceChildren(...(isPage ? [] : strokes.map(strokeCard)));
    $("#no-strokes").hidden = strokes.length > 0;
    $("#no-strokes").textContent = isPage ? "What you draw is read at once, and listed here." : "Each stroke is named as you draw. Correct a wrong name here.";
    $("#ink-title").textContent = isPage ? "On the page" : "Strokes";
    $(".status").textContent = !strokes.length ? "" : isPage ? counted(objects.length, "object") : counted(strokes.length, "stroke");
    $("#ink-hint").textContent = isPage ? "Draw a diagram or a doodle" : `Draw one ${category() || "object"}`;
    $("#keep").disabled = !strokes.length || !strokes.every(nameOf);
    $("#save-objects").disabled = !objects.length;
    $("#save-drawio").disabled = $("#save-excalidraw").disabled = $("#save-mermaid").disabled = !tidy;
    $("#tidy").replaceChildren(...(tidy ? [new DOMParser().parseFromString(tidy, "image/svg+xml").documentElement] : []));
    keepWork();
  }

  const keepWork = () => view.keep({ strokes: pad.strokes, records: set.records, addedParts, run: studio.run });
  const message = () => ({ model: $("#model").value, strokes: pad.points });

  const read = coalesced(view.task(async () => {
    const { strokes } = pad;
    let labels = [];
    if (pad.isDrawing) return;
    keepWork();
    $("#keep").disabled = true;
    if (readsPage()) {
      ({ objects, tidy } = await ask("ink/read", message()));
      for (const each of objects) for (const { stroke } of each.parts) labels[stroke] = each.category;
    } else {
      [objects, tidy, modelParts] = [[], null, []];
      labels = strokes.map(() => set.of(category())[0]?.parts[0] ?? WHOLE);
      if ($("#model").value !== NEW) ({ labels, parts: modelParts } = await ask("ink/label", message()));
    }
    strokes.forEach((stroke, k) => guesses.set(stroke, labels[k]));
    show();
  }));

  async function keep() {
    if (!category()) {
      $("#category").focus();
      throw new Error("Say what the drawing shows, under Category.");
    }
    $("#keep").disabled = true;
    const record = await ask("ink/record", { strokes: pad.points, labels: pad.strokes.map(nameOf), category: category() });
    set.add([record]);
    pad.replace([]);
  }

  const trace = async (key) => pad.replace(onPhoto(key, await ask("ink/trace", { picture: key })));

  async function open(file) {
    const { strokes, labels, records, picture, more } = await ask("ink/open", file);
    if (records) {
      $("#category").value = records[0].word;
      if (readsPage()) $("#model").value = NEW;
      set.add(records);
      return read();
    }
    if (picture) await trace(picture);
    else pad.replace(fitted(strokes).map((points, k) => ({ points, label: labels?.[k] })));
    if (more) view.say(`${file.name} holds several drawings. This is the first.`);
  }

  async function listModels() {
    const { pages, parts: models, trained } = await ask("ink/models");
    const group = (label, kind, own) =>
      html("optgroup", { label, hidden: own.length ? undefined : "" }, ...own.map(({ model, name }) => html("option", { value: `${kind}:${model}` }, name)));
    set.trained = trained.map(({ model }) => model);
    $("#model").replaceChildren(group("A whole page", "page", pages), html("option", { value: NEW }, "A new category"),
      group("The parts of what you trained", "trained", trained), group("The parts of one object", "parts", models));
  }

  const pad = new Pad(view, { onChange: read, open });
  const set = new TrainingSet(view, {
    colourOf,
    onChange: keepWork,
    async onTrained(name) {
      await listModels();
      $("#model").value = `trained:${name}`;
      $("#category").value = name;
      await read();
    },
  });
  $("#model").onchange = read;
  $("#category").oninput = show;
  $("#keep").onclick = view.task(keep);
  $("#new-part").onchange = ({ target }) => {
    if (target.value.trim()) addedParts.push(target.value.trim());
    target.value = "";
    show();
  };
  $("#save-objects").onclick = () => download("page.json", JSON.stringify(objects));
  for (const [format, suffix] of Object.entries({ drawio: "drawio", excalidraw: "excalidraw", mermaid: "mmd" })) {
    $(`#save-${format}`).onclick = view.task(async () => download(`diagram.${suffix}`, await fetchFile(`ink/${format}`, message())));
  }
  view.task(async () => {
    await listModels();
    view.restoreControls();
    set.show();
    if (view.sample) await trace((await view.sample).pictures[0].key);
    else await read();
  })();
}
