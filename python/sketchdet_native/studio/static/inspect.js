// The view that learns a good part from a box and some good pictures, and orders all pictures by their anomaly.
import { holds } from "./boxes.js";
import { Desk } from "./desk.js";
import { counted, download, html, rectangle } from "./elements.js";
import { ask, coalesced, fetchFile } from "./requests.js";

const CARDS = 60; // Shown at first, and added by each "Show more".
const ENOUGH_GOOD = 5;

export function startInspect(view, studio) {
  const { $ } = view;
  // The work is { example, good: the keys of further good pictures, options }.
  // A verdict is { passes, verdict, anomaly, flaws, parts, heat, tolerance }. Its anomaly is null if nothing could be measured.
  let verdicts = new Map(); // By a picture's key.
  let learned; // What they were judged by, but for the tolerance, as text.
  let wantsAll = false;
  let opensWorst = false; // When the run is done, unless the user has chosen a picture meanwhile.
  let order = []; // Of the cards. It stays while the user ticks pictures.
  let cardCount = CARDS;
  const cards = new Map();

  const lesson = () => ({ example: desk.work.example, good: desk.work.good, ...desk.work.options });
  const tolerance = () => $("#tolerance").valueAsNumber;
  const isCurrent = ({ key }) => verdicts.get(key)?.tolerance === desk.work.options.tolerance;
  const isGood = (key) => key === desk.work.example?.picture || desk.work.good.includes(key);
  const anomalyOf = (key) => (verdicts.has(key) ? verdicts.get(key).anomaly ?? Number.MAX_VALUE : -1);
  const worstFirst = () => desk.pictures.toSorted((one, other) => anomalyOf(other.key) - anomalyOf(one.key));

  // While the slider moves, the anomaly foretells the verdict. The server then confirms it.
  function passes(key) {
    const verdict = verdicts.get(key);
    return verdict.tolerance === tolerance() ? verdict.passes : anomalyOf(key) <= tolerance();
  }

  function tick(key, isTicked) {
    const others = desk.work.good.filter((other) => other !== key);
    desk.change({ good: isTicked ? [...others, key] : others });
  }

  function card(picture) {
    const { key, name } = picture;
    if (!cards.has(key)) {
      const look = view.task(async () => {
        opensWorst = false;
        await desk.look(picture);
        $(".stage").scrollIntoView({ block: "nearest" });
      });
      cards.set(key, html("li", { class: "card" },
        html("button", { class: "picture", title: name, onclick: look }, html("img", { class: "photo", alt: name, loading: "lazy" }), html("span", { class: "flag" })),
        html("label", { title: `${name} shows a good part` },
          html("span", { class: "name" }, html("bdi", {}, name)),
          html("input", { type: "checkbox", "aria-label": `${name} is good`, onchange: ({ target }) => tick(key, target.checked) }))));
    }
    const item = cards.get(key);
    const verdict = verdicts.get(key);
    const source = `${verdict?.heat ?? `/photos/${key}`}/small`;
    if (item.querySelector("img").getAttribute("src") !== source) item.querySelector("img").src = source;
    item.querySelector(".flag").textContent = !verdict ? "" : [passes(key) ? "Pass" : "Fail", verdict.anomaly?.toFixed(2)].join(" ");
    item.dataset.verdict = !verdict ? "" : passes(key) ? "pass" : "fail";
    item.ariaCurrent = String(key === desk.picture?.key);
    Object.assign(item.querySelector("input"), { checked: isGood(key), disabled: !desk.work.example || key === desk.work.example.picture });
    return item;
  }

  function advice() {
    const good = desk.work.good.length + 1;
    if (!desk.picture) return "Open pictures of good and bad parts to begin.";
    if (!desk.work.example) return "Choose a picture of a good part, and drag a box around the part.";
    if (desk.tool === "ignore") return "Paint over what may vary in the boxed part, such as a date or glare.";
    if (wantsAll) return `Learned from ${counted(good, "good picture")}. If a good one fails, tick it too.`;
    return `Tick the good pictures: ${good} so far.${good < ENOUGH_GOOD ? ` ${ENOUGH_GOOD} or more show what may vary.` : ""}`;
  }

  function showVerdict() {
    const verdict = verdicts.get(desk.picture?.key);
    const summary = verdict?.verdict.replace(/^\w+:? ?/, "").replace("1 of 1 bad", "");
    const why = [summary, verdict?.flaws.join(", ")].filter(Boolean).join(" · ");
    $("#verdict").textContent = !verdict ? "" : passes(desk.picture.key) ? "Pass" : ["Fail", why].filter(Boolean).join(": ");
    $("#verdict").dataset.verdict = verdict && passes(desk.picture.key) ? "pass" : "fail";
    if (desk.picture) desk.stage.showInstead($("#show-heat").checked && desk.tool !== "ignore" && verdict?.heat ? `${verdict.heat}/full` : null);
  }

  function show() {
    const { example, options } = desk.work;
    const done = desk.pictures.filter(isCurrent).length;
    const isDone = done === desk.pictures.length && done > 0;
    const failing = [...verdicts.keys()].filter((key) => !passes(key)).length;
    if (wantsAll || order.length !== desk.pictures.length) order = wantsAll ? worstFirst() : desk.pictures;
    const items = order.slice(0, cardCount).map(card);
    if (items.some((item, k) => item !== $("#judged").children[k])) $("#judged").replaceChildren(...items);
    const parts = desk.picture && isCurrent(desk.picture) ? verdicts.get(desk.picture.key).parts : [];
    desk.stage.shapes.replaceChildren(
      ...parts.map((part) => rectangle(part.box, { class: `match part ${part.passes ? "pass" : "fail"}` })),
      ...(example && example.picture === desk.picture?.key ? desk.exampleShapes(example) : []));
    showVerdict();
    $(".advice").textContent = advice();
    $("#summary").textContent = wantsAll ? `${failing} fail, ${verdicts.size - failing} pass` : "Pictures";
    $(".status").textContent = !wantsAll ? "" : isDone ? "worst first" : `${done} of ${desk.pictures.length}`;
    $("#inspect-all").textContent = wantsAll ? "Stop" : `Inspect all ${desk.pictures.length.toLocaleString("en")}`;
    $("#inspect-all").hidden = !example || (wantsAll && isDone);
    $("#more-judged").hidden = order.length <= cardCount;
    $("#save-inspection").disabled = !example;
    $("#save-verdicts").disabled = !isDone;
    $("output[for=tolerance]").value = tolerance().toFixed(2);
    $("#command").textContent = `sketchdet detect inspection.sketchdet FOLDER --check${options.expect ? ` --expect ${options.expect}` : ""}`;
    desk.keep();
  }

  const judge = coalesced(view.task(async (isOutdated) => {
    for (const picture of desk.work.example && desk.picture ? [desk.picture, ...worstFirst()] : []) {
      if (isOutdated() || (picture !== desk.picture && !wantsAll)) return;
      if (isCurrent(picture)) continue;
      const [wanted, message] = [verdicts, lesson()]; // A change of the lesson meanwhile starts a new map.
      wanted.set(picture.key, { ...await ask("inspect/judge", { ...message, picture: picture.key }), tolerance: message.tolerance });
      show();
    }
    if (!opensWorst || !wantsAll || !desk.picture || isOutdated()) return;
    opensWorst = false;
    await desk.look(worstFirst()[0]);
  }));

  function onLook() {
    show();
    judge();
  }

  function onChange() {
    const { options } = desk.work;
    const text = JSON.stringify({ ...lesson(), tolerance: undefined });
    if (learned && text !== learned) [verdicts, wantsAll] = [new Map(), false];
    learned = text;
    [$("#tolerance").value, $("#part-turn").value, $("#part-scale").value] = [options.tolerance, options.rotation, options.scale];
    [$("#expect").value, $("#part-mirror").checked] = [options.expect ?? "", options.mirror];
    onLook();
  }

  function onBox(box) {
    const { example, good } = desk.work;
    const { key } = desk.picture;
    desk.change({ example: { picture: key, box, ignore: example?.picture === key ? example.ignore : [] }, good: good.filter((other) => other !== key) });
  }

  function onPaint(brush) {
    const { example } = desk.work;
    const isInside = example?.picture === desk.picture.key && brush.points.some((point) => holds(example.box, point));
    if (isInside) desk.change({ example: { ...example, ignore: [...example.ignore, brush] } });
    else view.say("Ignore paints inside the box, in the picture that has it.");
  }

  function firstWork(sample) {
    const options = { tolerance: 1, rotation: 180, scale: 1, mirror: false, expect: null };
    wantsAll = opensWorst = Boolean(sample);
    if (sample) return { example: { picture: sample.pictures[0].key, box: sample.examples[0].box, ignore: [] }, good: sample.good, options };
    const saved = view.saved.work ?? { good: [], options };
    return { ...saved, example: desk.find(saved.example?.picture) && saved.example, good: saved.good.filter(desk.find) };
  }

  const desk = new Desk(view, studio, { onChange, onLook, onShow: show, onBox, onPaint });
  const setOptions = (fields) => desk.change({ options: { ...desk.work.options, ...fields } });
  $("#tolerance").oninput = $("#show-heat").onchange = show;
  $("#tolerance").onchange = () => setOptions({ tolerance: tolerance() });
  $("#part-turn").onchange = ({ target }) => setOptions({ rotation: Number(target.value) });
  $("#part-scale").onchange = ({ target }) => setOptions({ scale: Number(target.value) });
  $("#part-mirror").onchange = ({ target }) => setOptions({ mirror: target.checked });
  $("#expect").onchange = ({ target }) => setOptions({ expect: target.valueAsNumber >= 1 ? Math.round(target.valueAsNumber) : null });
  $("#inspect-all").onclick = () => {
    wantsAll = opensWorst = !wantsAll;
    $("#judged").scrollTop = 0;
    onLook();
  };
  $("#more-judged").onclick = () => {
    cardCount += CARDS;
    show();
  };
  $("#save-inspection").onclick = view.task(async () => download("inspection.sketchdet", await fetchFile("inspect/detector", lesson())));
  $("#save-verdicts").onclick = view.task(async () => {
    const rows = worstFirst().map(({ key }) => ({ ...verdicts.get(key), picture: key }));
    download("verdicts.csv", await fetchFile("inspect/table", { verdicts: rows }));
  });
  view.task(() => desk.start(firstWork))();
}
