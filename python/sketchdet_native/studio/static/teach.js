// The view that teaches a detector from boxes in pictures, and counts what it then finds.
import { counted, download, html, iconButton, line, rectangle, swatch, traced } from "./elements.js";
import { ask, coalesced, fetchFile } from "./requests.js";
import { Review } from "./review.js";
import { Stage } from "./stage.js";

const BRUSH_PX = 18; // On the screen.
const STRIP_PAGE = 40;
const TAUGHT_COLOUR = "#ffd23f";

const boxOf = (path) => [Math.min, Math.max].flatMap((pick) => [0, 1].map((axis) => pick(path[0][axis], path.at(-1)[axis])));
const painted = ({ points, width }) => line(points, { class: "ignored", "stroke-width": width });

export function startTeach(view, studio) {
  const { $ } = view;
  const isThere = ({ isOpened }) => !isOpened || view.saved.run === studio.run; // Opened files last as long as the server.
  // A picture is { key, name, isOpened }, and an example { label, picture, box, ignore: [{ points, width }] }.
  let opened = (view.saved.opened ?? []).filter(isThere);
  let examples = (view.saved.examples ?? []).filter((example) => isThere(example.picture));
  let chosen = examples.at(-1); // The example that a drag changes. With none, a drag makes a new one.
  let folder = [];
  let picture;
  let stripLength = STRIP_PAGE;
  let wantsAll = false;
  let edges = new WeakMap(); // What was taught, by example.
  const stripItems = new Map();

  const tool = () => $("[name=tool]:checked").value;
  const lesson = () => ({
    examples: examples.map(({ label, picture: { key }, box, ignore }) => ({ label, picture: key, box, ignore })),
    rigid: $("#kind").value === "exact",
    rotation: Number($("#turn").value),
    scale: Number($("#scale").value),
    mirror: $("#teach-mirror").checked,
  });

  function exampleRow(example, number) {
    const name = html("input", {
      type: "text", maxlength: 60, value: example.label, "aria-label": `Label of example ${number + 1}`,
      onchange: () => change(example, { label: name.value.trim() || example.label }),
      onfocus: view.task(async () => {
        chosen = example;
        if (picture.key === example.picture.key) show();
        else await look(example.picture);
      }),
    });
    return html("li", {}, swatch(review.colourOf(example.label)), name,
      iconButton("undo", "Take back the last painting", () => change(example, { ignore: example.ignore.slice(0, -1) }),
        { hidden: example.ignore.length ? undefined : "" }),
      iconButton("clear", `Remove example ${number + 1}`, () => change(example, null)));
  }

  function stripItem(each) {
    if (!stripItems.has(each.key)) {
      stripItems.set(each.key, html("li", {}, html("button", { title: each.name, onclick: view.task(() => look(each)) },
        html("img", { src: `/photos/${each.key}/small`, alt: each.name, loading: "lazy" }), html("span", { class: "flag" }))));
    }
    const item = stripItems.get(each.key);
    item.firstChild.ariaCurrent = String(each.key === picture?.key);
    item.querySelector(".flag").textContent = review.found.has(each.key) ? review.accepted(each.key).length : "";
    return item;
  }

  function showStrip() {
    const hasMatch = ({ key }) => (key !== picture?.key || review.found.size > 1) && review.accepted(key).length > 0;
    const listed = [...opened, ...folder.filter(hasMatch), ...folder.filter((each) => !hasMatch(each))];
    $("#strip").replaceChildren(...listed.slice(0, stripLength).map(stripItem));
  }

  function show() {
    const own = examples.filter((example) => example.picture.key === picture?.key);
    stage.shapes.replaceChildren(...review.shapes(picture?.key), ...own.flatMap((example) => [
      ...example.ignore.map(painted),
      traced(edges.get(example) ?? [], TAUGHT_COLOUR),
      rectangle(example.box, { class: example === chosen ? "example chosen" : "example" }),
    ]));
    [...$("#examples").children].forEach((row, k) => row.classList.toggle("chosen", examples[k] === chosen));
    review.show(picture);
    showStrip();
    $(".hint").hidden = Boolean(picture);
    $("#picture-name").textContent = picture?.name ?? "";
    $("#advice").textContent =
      !picture ? "Open a photo or a drawing sheet to begin."
      : !chosen ? "Drag a box around one object."
      : "The yellow edges are what is looked for. Paint over any that vary with Ignore, or drag the box again.";
    $("#differences").disabled = !lesson().rigid;
    $("#add-example").hidden = !chosen;
    $("output[for=threshold]").value = $("#threshold").valueAsNumber.toFixed(2);
    $("#find-all").textContent = wantsAll ? "Stop" : `Find in all ${counted(opened.length + folder.length, "picture")}`;
    $("#find-all").hidden = !examples.length || opened.length + folder.length < 2;
    $("#save-taught").disabled = !examples.length;
    $("#save-annotations").disabled = !review.found.size;
    view.keep({ opened, examples, picture, verdicts: review.verdicts, run: studio.run });
  }

  const find = coalesced(view.task(async (isOutdated) => {
    for (const example of examples.filter((each) => !edges.has(each))) {
      edges.set(example, (await ask("teach/edges", { ...example, picture: example.picture.key, rigid: lesson().rigid })).contours);
      show();
    }
    for (const each of examples.length ? [picture, ...opened, ...folder] : []) {
      if (isOutdated() || (each !== picture && !wantsAll)) return;
      if (review.found.has(each.key)) continue;
      const { found } = review; // A change of the lesson meanwhile starts a new one.
      const { record, error } = await ask("teach/find", { ...lesson(), picture: each.key, differences: $("#differences").checked });
      if (error) view.say(error);
      else found.set(each.key, record);
      show();
    }
    wantsAll = false;
    show();
  }));

  function relearn() {
    view.say("");
    wantsAll = false;
    review.found = new Map();
    review.labels = [...new Set(examples.map((example) => example.label))];
    $("#examples").replaceChildren(...examples.map(exampleRow));
    show();
    find();
  }

  // With null for `fields`, the example is removed.
  function change(example, fields) {
    const changed = fields && { ...example, ...fields };
    examples = examples.map((each) => (each === example ? changed : each)).filter(Boolean);
    chosen = changed ?? undefined;
    relearn();
  }

  function newLabel() {
    const names = Array.from({ length: examples.length + 1 }, (_, k) => (k ? `part ${k + 1}` : "part"));
    return names.find((name) => !review.labels.includes(name));
  }

  function onDrag(path, isDone) {
    if (!picture) return;
    const brush = { points: path, width: BRUSH_PX / stage.scale };
    const isHere = chosen?.picture.key === picture.key;
    if (!isDone) return stage.draft.replaceChildren(tool() === "box" ? rectangle(boxOf(path), { class: "example chosen" }) : painted(brush));
    if (tool() === "ignore") {
      return isHere ? change(chosen, { ignore: [...chosen.ignore, brush] }) : view.say("Drag a box first, and then paint inside it.");
    }
    if (stage.isClick(path)) return;
    if (!isHere) examples.push(chosen = { label: newLabel(), picture, ignore: [] });
    change(chosen, { box: boxOf(path) });
  }

  async function look(each) {
    stage.open({ ...each, ...await ask(`pictures/${each.key}`) });
    picture = each;
    if (chosen?.picture.key !== each.key) chosen = examples.findLast((example) => example.picture.key === each.key);
    show();
    find();
  }

  async function open(file) {
    const pages = (await ask("pictures", file)).pictures.map((each) => ({ ...each, isOpened: true }));
    opened = [...opened.filter(({ key }) => !pages.some((page) => page.key === key)), ...pages];
    await look(pages[0]);
  }

  const stage = new Stage($(".stage"), { onDrag, moves: () => tool() === "move" });
  const review = new Review(view, {
    onChange: show,
    onReveal(box) {
      stage.reveal(box);
      $(".stage").scrollIntoView({ block: "nearest" });
    },
  });
  view.restoreControls();
  view.chooseFiles($("#open-picture"), open);
  view.dropFiles(open);
  for (const control of ["#turn", "#scale", "#teach-mirror", "#differences"]) $(control).onchange = relearn;
  $("#kind").onchange = () => {
    // Things of one kind differ in size, and mostly stand upright.
    [$("#turn").value, $("#scale").value] = lesson().rigid ? ["180", "1"] : ["15", "2"];
    edges = new WeakMap();
    relearn();
  };
  for (const [button, factor] of [["#zoom-in", 1.6], ["#zoom-out", 1 / 1.6]]) $(button).onclick = () => stage.zoomBy(factor);
  $("#threshold").oninput = show;
  $("#add-example").onclick = () => {
    chosen = undefined;
    $("[name=tool][value=box]").checked = true;
    show();
  };
  $("#find-all").onclick = () => {
    wantsAll = !wantsAll;
    show();
    find();
  };
  $("#strip").onscroll = ({ target }) => {
    if (target.scrollLeft + 2 * target.clientWidth < target.scrollWidth) return;
    stripLength += STRIP_PAGE;
    showStrip();
  };
  $("#save-taught").onclick = view.task(async () => download("taught.sketchdet", await fetchFile("teach/detector", lesson())));
  $("#save-annotations").onclick = view.task(async () =>
    download("annotations.json", await fetchFile("teach/annotations", { labels: review.labels, records: review.records })));

  view.task(async () => {
    folder = (await ask("pictures")).pictures;
    const known = [...opened, ...folder];
    const listed = (wanted) => known.find(({ key }) => key === wanted?.key);
    examples = examples.filter((example) => listed(example.picture));
    const first = listed(view.saved.picture) ?? examples[0]?.picture;
    if (first) await look(first);
    relearn();
  })();
}
