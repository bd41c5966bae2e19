// The view that searches the folder for what is on the pad, and for photos like the marked ones.
import { counted, download, downloadLines, html, icon, line, svg } from "./elements.js";
import { Hits } from "./hits.js";
import { fitted, Pad, SIDE } from "./pad.js";
import { ask, coalesced, fetchFile } from "./requests.js";

const PAGE = 12; // Photos that are shown at first, and added by each "Load more".

function sketchFile(strokes) {
  const style = { fill: "none", stroke: "black", "stroke-width": 3, "stroke-linecap": "round", "stroke-linejoin": "round" };
  const page = svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}` }, ...strokes.map((points) => line(points, style)));
  return new XMLSerializer().serializeToString(page);
}

export function startSearch(view, studio) {
  const { $ } = view;
  const isCurrent = view.saved.run === studio.run; // Opened files last only as long as the server runs.
  let marks = (view.saved.marks ?? []).filter((mark) => isCurrent || !mark.isOpened); // { key, name, verdict, isOpened }
  let opened = isCurrent ? view.saved.opened : undefined; // A saved detector: { key, name, strokes as JSON }
  let matches = [];
  let top = PAGE;
  let photos = view.sample ? 0 : studio.photos;

  const hasLine = () => pad.points.some((points) => points.length > 1);
  const hasQuery = () => hasLine() || marks.some((mark) => mark.verdict);
  // An opened detector is used as it was saved, until its picture on the pad is changed.
  const detector = () => (opened?.strokes === JSON.stringify(pad.points) ? opened : undefined);
  const keys = (verdict) => marks.filter((mark) => mark.verdict === verdict).map((mark) => mark.key);
  const shape = () => ({
    strokes: hasLine() ? pad.points : null,
    detector: detector()?.key ?? null,
    rotation: $("#rotation").valueAsNumber,
    mirror: $("#mirror").checked,
  });

  function setMark({ key, name, isOpened }, verdict) {
    marks = marks.filter((mark) => mark.key !== key);
    if (verdict !== undefined) marks.push({ key, name, verdict, isOpened });
    show();
    search();
  }

  const markChip = (mark) => html("li", {},
    html("button", {
      class: mark.verdict ? "liked" : "unliked", title: `Forget ${mark.name}`, onclick: () => setMark(mark, undefined),
    }, html("img", { src: `/photos/${mark.key}/small`, alt: `Forget ${mark.name}` }), icon(mark.verdict ? "right" : "wrong")));

  function show() {
    hits.show(matches.filter((match) => !keys(false).includes(match.key)));
    $("#marks").replaceChildren(...marks.map(markChip));
    $("#marked").hidden = !marks.length;
    const isUnconvincing = matches.length > 0 && matches.every(({ sureness }) => sureness && sureness !== "likely");
    $("h2").textContent = isUnconvincing ? "No convincing match" : "Best matches";
    $("#unconvincing").hidden = !isUnconvincing;
    $("#no-matches").hidden = matches.length > 0 || !photos;
    $("#no-photos").hidden = photos > 0 || Boolean(view.sample);
    $("#more").hidden = matches.length < top || top >= photos;
    $("#save-sketch").disabled = $("#save-detector").disabled = !hasLine();
    $("#save-results").disabled = !matches.length;
    $("#rotation").disabled = $("#mirror").disabled = Boolean(detector());
    showRotation();
  }

  function showRotation() {
    $("output[for=rotation]").value = $("#rotation").value === "180" ? "any" : `±${$("#rotation").value}°`;
  }

  async function find(quick) {
    const started = performance.now();
    const found = await ask(view.sample ? "search?sample" : "search", { ...shape(), like: keys(true), unlike: keys(false), top, quick });
    const notes = [detector()?.name, `${Math.round(performance.now() - started)} ms`];
    if (found.errors.length) notes.push(`${counted(found.errors.length, "photo")} skipped`);
    matches = found.matches;
    $(".status").textContent = notes.filter(Boolean).join(" · ");
    $(".status").title = found.errors.join("\n");
    $("#no-matches").textContent = "No photo matches. Draw more of the outline.";
    show();
  }

  let isNewShape = true;
  const search = coalesced(view.task(async (isOutdated) => {
    view.keep({ strokes: pad.strokes, marks, opened, run: studio.run });
    if (!hasQuery() || !photos) {
      matches = [];
      $(".status").textContent = "";
      $("#no-matches").textContent = "Photos that match appear here as you draw.";
      return show();
    }
    // A changed drawing gets a first guess at once, and the full search when the pen has lifted.
    const wantsGuess = isNewShape && hasLine();
    isNewShape = false;
    if (wantsGuess) await find(true);
    if (!pad.isDrawing && !isOutdated()) await find(false);
  }));

  const showParts = coalesced(view.task(async () => {
    const { strokes } = pad;
    if (!$("#show-parts").checked || !hasLine() || pad.isDrawing || detector()) return pad.overlay([]);
    const { segments, joints } = await ask("parts", { strokes: pad.points });
    if (strokes !== pad.strokes) return;
    pad.overlay([
      ...segments.map(({ points, colour }) => line(points, { stroke: colour })),
      ...joints.slice(1).map(({ at: [cx, cy], colour }) => svg("circle", { cx, cy, r: 6, stroke: colour })),
    ]);
  }));

  async function open(file) {
    const content = await ask("open", file);
    if (content.photo) return setMark({ key: content.photo, name: file.name, isOpened: true }, true);
    const lines = fitted(content.strokes);
    opened = content.detector && { key: content.detector, name: file.name, strokes: JSON.stringify(lines) };
    pad.replace(lines.map((points) => ({ points })));
    if (content.more) view.say(`${file.name} holds several drawings. This is the first.`);
  }

  function onChange() {
    [top, isNewShape] = [PAGE, true];
    showParts();
    search();
  }

  const hits = new Hits($("#matches"), {
    verdictOf: ({ key }) => marks.find((mark) => mark.key === key)?.verdict,
    onVerdict: setMark,
  });
  const pad = new Pad(view, { onChange, open });
  view.restoreControls();
  $("#mirror").onchange = $("#rotation").onchange = $("#show-parts").onchange = onChange;
  $("#rotation").oninput = showRotation;
  // The marks belong to the drawing, and would lead the next search astray.
  $(".clear").addEventListener("click", () => $("#forget").click());
  $("#forget").onclick = () => {
    marks = [];
    show();
    search();
  };
  $("#more").onclick = () => {
    top += PAGE;
    search();
  };
  $("#save-sketch").onclick = () => download("sketch.svg", sketchFile(pad.points));
  $("#save-results").onclick = () => downloadLines("results.jsonl", matches.map((match) => match.record));
  $("#save-detector").onclick = view.task(async () => download("sketch.sketchdet", await fetchFile("detector", shape())));
  show();
  onChange();
  view.task(async () => {
    if (!view.sample) return;
    const { pictures, strokes } = await view.sample;
    photos = pictures.length;
    pad.replace(fitted(strokes).map((points) => ({ points })));
  })();
}
