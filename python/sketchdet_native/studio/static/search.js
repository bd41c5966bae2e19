// The view that searches the folder's photos for what is on the pad.
import { counted, download, downloadLines, html, line, svg } from "./elements.js";
import { Pad, SIDE } from "./pad.js";
import { ask, coalesced, reporting, send } from "./requests.js";

function outlined({ key, name, record }, size) {
  const contours = record.detections.flatMap((each) => each.contours);
  const strokes = (kind) => svg("g", { class: kind }, ...contours.map((points) => line(points)));
  const { width, height } = record;
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": name },
    svg("image", { href: `/photos/${key}/${size}`, width, height, preserveAspectRatio: "none" }),
    strokes("halo"), strokes("traced"));
}

function openViewer(match) {
  const viewer = document.querySelector("#viewer");
  viewer.querySelector("h2").textContent = match.name;
  viewer.querySelector(".frame").replaceChildren(outlined(match, "full"));
  viewer.onclick = (event) => {
    if (event.target === viewer) viewer.close();
  };
  viewer.showModal();
}

// A photo that stays among the matches keeps its loaded picture.
function card(match, pictures) {
  const picture = outlined(match, "small");
  if (pictures.has(match.key)) picture.firstChild.replaceWith(pictures.get(match.key));
  const { score } = match.record.detections[0];
  const button = html("button", { title: match.name }, picture,
    html("span", { class: "name" }, html("bdi", {}, match.name)),
    html("span", { class: score >= 0.5 ? "score sure" : "score" }, score.toFixed(2)));
  button.onclick = () => openViewer(match);
  return html("li", { "data-key": match.key }, button);
}

function sketchFile(strokes) {
  const style = { fill: "none", stroke: "black", "stroke-width": 3, "stroke-linecap": "round", "stroke-linejoin": "round" };
  const page = svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}` }, ...strokes.map((points) => line(points, style)));
  return new XMLSerializer().serializeToString(page);
}

export function startSearch(view) {
  const $ = (selector) => view.querySelector(selector);
  const hasLine = () => pad.points.some((points) => points.length > 1);
  const query = () => ({ strokes: pad.points, rotation: $("#rotation").valueAsNumber, mirror: $("#mirror").checked });
  let matches = [];

  function passing() {
    const passes = (detection) => detection.score >= $("#threshold").valueAsNumber;
    return matches
      .map((match) => ({ ...match, record: { ...match.record, detections: match.record.detections.filter(passes) } }))
      .filter((match) => match.record.detections.length);
  }

  function show() {
    const shown = passing();
    const pictures = new Map([...$("#matches").children].map((item) => [item.dataset.key, item.querySelector("image")]));
    $("#matches").replaceChildren(...shown.map((match) => card(match, pictures)));
    $("#no-matches").hidden = shown.length > 0;
    $("#no-matches").textContent = hasLine()
      ? "No photo reaches the threshold. Draw more of the outline, or lower the threshold."
      : "Photos that match appear here as you draw.";
    $("#save-sketch").disabled = $("#save-detector").disabled = !hasLine();
    $("#save-results").disabled = !shown.length;
    showOptions();
  }

  function showOptions() {
    $("output[for=threshold]").value = $("#threshold").valueAsNumber.toFixed(2);
    $("output[for=rotation]").value = $("#rotation").value === "180" ? "any" : `±${$("#rotation").value}°`;
  }

  const search = coalesced(reporting(view, async () => {
    const started = performance.now();
    let found = { matches: [], errors: [] };
    view.ariaBusy = "true";
    try {
      if (hasLine()) found = await ask("search", query());
    } finally {
      view.ariaBusy = "false";
      matches = found.matches;
      const skipped = found.errors.length ? `, ${counted(found.errors.length, "photo")} skipped` : "";
      $(".status").textContent = hasLine() ? `${Math.round(performance.now() - started)} ms${skipped}` : "";
      $(".status").title = found.errors.join("\n");
      show();
    }
  }));

  const showParts = coalesced(reporting(view, async () => {
    const { strokes } = pad;
    if (!$("#show-parts").checked || !hasLine() || pad.isDrawing) return pad.overlay([]);
    const { segments, joints } = await ask("parts", { strokes: pad.points });
    if (strokes !== pad.strokes) return;
    pad.overlay([
      ...segments.map(({ points, colour }) => line(points, { stroke: colour })),
      ...joints.slice(1).map(({ at: [cx, cy], colour }) => svg("circle", { cx, cy, r: 6, stroke: colour })),
    ]);
  }));

  const pad = new Pad(view, "sketch", () => {
    showParts();
    search();
  });
  $("#mirror").onchange = $("#rotation").onchange = search;
  $("#rotation").oninput = showOptions;
  $("#threshold").oninput = show;
  $("#show-parts").onchange = showParts;
  $("#save-sketch").onclick = () => download("sketch.svg", sketchFile(pad.points));
  $("#save-results").onclick = () => downloadLines("results.jsonl", passing().map((match) => match.record));
  $("#save-detector").onclick = reporting(view, async () =>
    download("sketch.sketchdet", await (await send("detector", query())).blob()));
  show();
  reporting(view, async () => {
    const { name, photos } = await ask("folder");
    document.querySelector("#folder").append(html("bdi", {}, name), ` · ${counted(photos, "photo")}`);
  })();
}
