// The view that counts what is like a box in a picture, and learns from each click on a mistake.
import { around, centre, holds, overlap, sides } from "./boxes.js";
import { Desk } from "./desk.js";
import { counted, download, html, iconButton, labelColour, rectangle, swatch } from "./elements.js";
import { ask, coalesced, fetchFile } from "./requests.js";
import { Review } from "./review.js";
import { missedAt, nearest, nearMisses, tally } from "./tally.js";

const STRIP_PAGE = 40;
const SAME_BOX = 0.4; // A box that overlaps an example's so much is drawn in its place.
const SMALLEST_TARGET_PX = 12; // On the screen. A smaller match is hit as if it had this size.
// Things of one kind differ in size, and mostly stand upright.
const POSES = { exact: { rotation: 180, scale: 1 }, similar: { rotation: 15, scale: 1.6 } };
const KIND_NAMES = { exact: "Exactly this", similar: "Things of this kind" };

export function startCount(view, studio) {
  const { $ } = view;
  // The work is { examples, marks, leftOut, options }. An example also has a label, and an area is { picture, box }.
  let chosen; // The label that a click adds.
  let learned; // The lesson that `results` are of, as text.
  let results = new Map(); // By a picture's key: { width, height, matches } or { error }.
  let earlier; // The shown picture's last result, which stands in until the next.
  let tallies = new Map(); // By a picture's key, until anything changes.
  let trial = {}; // What each way of finding gives without marks: { lesson, exact, similar, better }.
  let wantsAll = false;
  let stripLength = STRIP_PAGE;
  const stripItems = new Map();

  const labels = () => [...new Set(desk.work.examples.map(({ label }) => label))];
  const colourOf = (label) => labelColour(labels().indexOf(label));
  const within = (things, key = desk.picture?.key) => things.filter(({ picture }) => picture === key);
  const resultOf = (key) => results.get(key) ?? (key && earlier?.key === key ? earlier.result : undefined);
  const candidates = (key) => (resultOf(key)?.matches ?? []).filter(({ label }) => labels().includes(label));
  const inScope = () => (wantsAll ? desk.pictures : [desk.picture].filter(Boolean));

  function lesson(options = desk.work.options) {
    const { kind, rotation, scale, mirror } = options;
    return { examples: desk.work.examples, rigid: kind === "exact", rotation, scale, mirror };
  }

  const markedLesson = () => ({ ...lesson(), marks: desk.work.marks });
  const withKind = (kind) => (kind === desk.work.options.kind ? desk.work.options : { ...desk.work.options, kind, ...POSES[kind] });

  const tallied = (found, key, { marks, leftOut, options }) => tally(found, options.threshold, within(marks, key), within(leftOut, key));

  function matchesIn(key) {
    if (!tallies.has(key)) tallies.set(key, tallied(candidates(key), key, desk.work));
    return tallies.get(key);
  }

  function rename(label, name) {
    const renamed = (things) => things.map((thing) => (thing.label === label ? { ...thing, label: name } : thing));
    chosen = name;
    desk.change({ examples: renamed(desk.work.examples), marks: renamed(desk.work.marks) });
  }

  function labelRow(label, number) {
    const others = (things) => things.filter((thing) => thing.label !== label);
    const name = html("input", {
      type: "text", maxlength: 60, value: label, "aria-label": `Name of label ${number + 1}`,
      onchange: () => rename(label, name.value.trim() || label),
    });
    const choose = () => {
      chosen = label;
      show();
    };
    return html("li", { onpointerdown: choose, "data-label": label }, swatch(colourOf(label)), name,
      html("b", { class: "here" }), html("b", { class: "total" }),
      iconButton("clear", `Remove label ${number + 1}`, () => desk.change({ examples: others(desk.work.examples), marks: others(desk.work.marks) })));
  }

  function stripItem(picture) {
    const { key, name } = picture;
    if (!stripItems.has(key)) {
      stripItems.set(key, html("li", {}, html("button", { title: name, onclick: view.task(() => desk.look(picture)) },
        html("img", { src: `/photos/${key}/small`, alt: name, loading: "lazy" }), html("span", { class: "flag" }))));
    }
    const item = stripItems.get(key);
    item.firstChild.ariaCurrent = String(key === desk.picture?.key);
    item.querySelector(".flag").textContent = results.get(key)?.error ? "!" : resultOf(key) ? matchesIn(key).length : "";
    return item;
  }

  function showStrip() {
    const items = desk.pictures.slice(0, desk.pictures.length > 1 ? stripLength : 0).map(stripItem);
    if (items.some((item, k) => item !== $("#strip").children[k])) $("#strip").replaceChildren(...items);
  }

  function showCounts() {
    const here = matchesIn(desk.picture?.key);
    const done = inScope().filter(({ key }) => results.has(key));
    const all = wantsAll ? done.flatMap(({ key }) => matchesIn(key)) : [];
    for (const row of $("#labels").children) {
      const count = (matches) => matches.filter(({ label }) => label === row.dataset.label).length.toLocaleString("en");
      row.querySelector(".here").textContent = resultOf(desk.picture?.key) ? count(here) : "…";
      row.querySelector(".total").textContent = count(all);
      row.classList.toggle("chosen", labels().length > 1 && row.dataset.label === chosen);
    }
    const isDone = labels().length > 0 && done.length === inScope().length;
    $("#counts").hidden = !labels().length;
    $("#counts").classList.toggle("single", !wantsAll);
    $("#searched").textContent = isDone ? `All ${done.length}` : `${done.length} of ${inScope().length}`;
    $("#count-all").textContent = !wantsAll ? `Count in all ${counted(desk.pictures.length, "picture")}` : isDone ? "Count in this picture only" : "Stop";
    $("#count-all").classList.toggle("primary", !wantsAll);
    $("#count-all").hidden = !labels().length || desk.pictures.length < 2;
    for (const button of view.element.querySelectorAll(".saves button")) button.disabled = !isDone;
    $("#save-taught").disabled = !labels().length;
  }

  function showKinds() {
    const { kind } = desk.work.options;
    const isMarked = desk.work.marks.length > 0; // The trial knows no marks, so it no longer compares.
    for (const name of Object.keys(POSES)) $(`#kind [value=${name}] + small`).textContent = isMarked ? "" : trial[name] ?? "";
    const other = kind === "exact" ? "similar" : "exact";
    $("#offer").hidden = trial.better !== other || isMarked;
    $("#offer span").textContent = `“${KIND_NAMES[other]}” finds ${trial[other]}, and may fit better.`;
    $("#offer button").onclick = () => desk.change({ options: withKind(other) });
  }

  function advice() {
    if (!desk.picture) return "Open a photo or a drawing sheet to begin.";
    if (desk.tool === "leave") return "Drag over an area that must not count. Click one to take it back.";
    if (desk.tool === "ignore") return "Paint over yellow edges of an example that vary, such as glare or print.";
    if (!labels().length) return "Drag a box around one object.";
    const byHand = results.has(desk.picture.key) ? matchesIn(desk.picture.key).filter((match) => match.isByHand).length : 0;
    if (byHand) return `${byHand} that you added ${byHand > 1 ? "are" : "is"} counted, but the detector does not find ${byHand > 1 ? "them" : "it"}. Widen the angle or size, or drag a box and give it the same name.`;
    return `Click a wrong match to reject it, or a missed ${labels().length > 1 ? `“${chosen}”` : "object"} to add it. Drag a box for another label.`;
  }

  function show() {
    const { examples, marks, leftOut } = desk.work;
    const key = desk.picture?.key;
    desk.stage.shapes.replaceChildren(
      ...within(leftOut).map(({ box }) => rectangle(box, { class: "left-out" })),
      ...review.shapes(matchesIn(key), within(marks).filter((mark) => !mark.isRight)),
      ...within(examples).flatMap((example) => desk.exampleShapes(example)));
    const { threshold } = desk.work.options;
    review.showCards(key, resultOf(key), matchesIn(key), nearMisses(candidates(key), threshold, matchesIn(key), within(marks), within(leftOut)), threshold);
    showCounts();
    showKinds();
    showStrip();
    $(".advice").textContent = advice();
    $("output[for=threshold]").value = desk.work.options.threshold.toFixed(2);
    desk.keep();
  }

  async function search({ key }, isShown) {
    const wanted = results; // A change of the lesson meanwhile starts a new map.
    const result = await ask("count/find", { ...markedLesson(), picture: key, isShown, wantsOutlines: false });
    if (wanted !== results) return;
    results.set(key, result);
    tallies.delete(key);
    if (result.error) view.say(result.error);
    if (key === desk.picture?.key) return show();
    showCounts();
    showStrip();
  }

  const findHere = coalesced(view.task(async (isOutdated) => {
    if (!labels().length || !desk.picture) return;
    try {
      if (!results.has(desk.picture.key)) await search(desk.picture, true);
    } finally {
      if (!isOutdated()) tryBoth();
    }
    if (!isOutdated()) findElsewhere();
  }));

  const findElsewhere = coalesced(view.task(async () => {
    const wanted = results;
    for (const picture of inScope()) {
      if (!wantsAll || wanted !== results) return;
      if (!results.has(picture.key)) await search(picture, false);
    }
  }));

  // The two ways are compared in the picture of the last example. Nobody waits for this, so it is no task.
  const tryBoth = coalesced(async () => {
    const wanted = trial;
    if ("better" in wanted || !labels().length || desk.work.marks.length) return;
    const message = { exact: lesson(withKind("exact")), similar: lesson(withKind("similar")), picture: desk.work.examples.at(-1).picture };
    Object.assign(wanted, await ask("count/trial", message).catch(() => ({ better: null })));
    showKinds();
  });

  function onChange() {
    const { options } = desk.work;
    if (!labels().includes(chosen)) chosen = labels().at(-1);
    const bothLessons = JSON.stringify(Object.keys(POSES).map((kind) => lesson(withKind(kind))));
    if (bothLessons !== trial.lesson) trial = { lesson: bothLessons };
    if (JSON.stringify(markedLesson()) !== learned) {
      earlier = labels().length ? { key: desk.picture?.key, result: resultOf(desk.picture?.key) } : undefined;
      [learned, results] = [JSON.stringify(markedLesson()), new Map()];
    }
    tallies = new Map();
    $(`#kind [value=${options.kind}]`).checked = true;
    [$("#turn").value, $("#scale").value, $("#threshold").value] = [options.rotation, options.scale, options.threshold];
    $("#count-mirror").checked = options.mirror;
    $("#labels").replaceChildren(...labels().map(labelRow));
    findHere(); // The server works while the page is drawn.
    show();
  }

  const add = (name, thing) => desk.change({ [name]: [...desk.work[name], { ...thing, picture: desk.picture.key }] });
  const remove = (name, thing) => desk.change({ [name]: desk.work[name].filter((other) => other !== thing) });
  const edit = (example, fields) => desk.change({ examples: desk.work.examples.map((other) => (other === example ? { ...example, ...fields } : other)) });

  function onBox(box) {
    if (desk.tool === "leave") return add("leftOut", { box });
    const redrawn = within(desk.work.examples).find((example) => overlap(example.box, box) > SAME_BOX);
    if (redrawn) return edit(redrawn, { box });
    const names = Array.from({ length: labels().length + 1 }, (_, k) => (k ? `object ${k + 1}` : "object"));
    chosen = names.find((name) => !labels().includes(name));
    add("examples", { label: chosen, box, ignore: [] });
  }

  function onClick(point) {
    const { examples, marks, leftOut } = desk.work;
    const { key } = desk.picture;
    const area = within(leftOut).findLast(({ box }) => holds(box, point));
    if (area) return desk.tool === "leave" ? remove("leftOut", area) : view.say("That area is left out. Click it with Leave out to take it back.");
    if (desk.tool === "leave" || !examples.length || !resultOf(key)?.matches) return;
    const targets = [...matchesIn(key), ...within(marks).filter((mark) => !mark.isRight).map((mark) => ({ ...mark, mark }))];
    const hittable = (box) => around(centre(box), sides(box).map((side) => Math.max(side, SMALLEST_TARGET_PX / desk.stage.scale)));
    const hit = nearest(targets.map((target) => ({ target, box: hittable(target.box) })), point, 1)?.target;
    if (hit?.mark) return remove("marks", hit.mark);
    if (hit) return add("marks", { label: hit.label, box: hit.box, isRight: false });
    add("marks", { ...missedAt(point, candidates(key), matchesIn(key), examples.findLast(({ label }) => label === chosen)), isRight: true });
  }

  function onPaint(brush) {
    const example = within(desk.work.examples).findLast(({ box }) => brush.points.some((point) => holds(box, point)));
    if (example) edit(example, { ignore: [...example.ignore, brush] });
    else view.say("Ignore paints inside an example’s box. To count nothing in an area, use Leave out.");
  }

  function firstWork(sample) {
    const options = { kind: "exact", ...POSES.exact, mirror: false, threshold: 0.5 };
    const taught = (sample?.examples ?? []).map((example) => ({ ...example, picture: sample.pictures[0].key, ignore: [] }));
    const saved = view.saved.work ?? { examples: taught, marks: [], leftOut: [], options };
    const there = (things) => things.filter(({ picture }) => desk.find(picture));
    const examples = there(saved.examples);
    const marks = there(saved.marks).filter((mark) => examples.some(({ label }) => label === mark.label));
    return { ...saved, examples, marks, leftOut: there(saved.leftOut) };
  }

  function takeOff() {
    const sheet = ({ key }) => ({
      picture: key,
      matches: matchesIn(key).map(({ label, box }) => ({ label, box })),
      leftOut: within(desk.work.leftOut, key),
      error: results.get(key).error ?? "",
    });
    return { labels: labels(), sheets: inScope().map(sheet) };
  }

  // An annotation covers the whole object, also where its outline is hidden.
  async function annotations() {
    const [{ work }, message, saved] = [desk, markedLesson(), { labels: labels(), records: [] }];
    const annotation = ({ label, score, box, outline }) => ({ label, score, box, contours: outline });
    for (const { key, name } of inScope()) {
      const { matches = [], ...result } = await ask("count/find", { ...message, picture: key, isShown: false, wantsOutlines: true });
      saved.records.push({ ...result, image: name, detections: tallied(matches, key, work).map(annotation) });
    }
    return saved;
  }

  function onLook() {
    show();
    findHere();
  }

  const desk = new Desk(view, studio, { onChange, onLook, onShow: show, onBox, onClick, onPaint });
  const review = new Review(view, desk.stage, { colourOf, onShow: show, onVerdict: ({ label, box }, isRight) => add("marks", { label, box, isRight }) });
  const setOptions = (fields) => desk.change({ options: { ...desk.work.options, ...fields } });
  $("#kind").onchange = ({ target }) => setOptions(withKind(target.value));
  $("#turn").onchange = ({ target }) => setOptions({ rotation: Number(target.value) });
  $("#scale").onchange = ({ target }) => setOptions({ scale: Number(target.value) });
  $("#count-mirror").onchange = ({ target }) => setOptions({ mirror: target.checked });
  $("#threshold").onchange = ({ target }) => setOptions({ threshold: target.valueAsNumber });
  $("#threshold").oninput = ({ target }) => ($("output[for=threshold]").value = target.valueAsNumber.toFixed(2));
  $("#count-all").onclick = () => {
    wantsAll = !wantsAll;
    onLook();
  };
  $("#strip").onscroll = ({ target }) => {
    if (target.scrollLeft + 2 * target.clientWidth < target.scrollWidth) return;
    stripLength += STRIP_PAGE;
    showStrip();
  };
  for (const [button, name, route, message] of [
    ["#save-table", "counts.csv", "table", takeOff],
    ["#save-pdf", "marked-up.pdf", "pdf", takeOff],
    ["#save-zip", "marked-up.zip", "zip", takeOff],
    ["#save-annotations", "annotations.json", "annotations", annotations],
    ["#save-taught", "count.sketchdet", "detector", markedLesson],
  ]) $(button).onclick = view.task(async () => download(name, await fetchFile(`count/${route}`, await message())));
  view.task(() => desk.start(firstWork))();
}
