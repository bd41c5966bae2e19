// Shows the view that the address names, and starts it when it is first shown.
import { startCount } from "./count.js";
import { counted, html } from "./elements.js";
import { startInk } from "./ink.js";
import { startInspect } from "./inspect.js";
import { ask } from "./requests.js";
import { startSearch } from "./search.js";
import { startStart } from "./start.js";
import { View } from "./view.js";

const starters = { start: startStart, count: startCount, inspect: startInspect, search: startSearch, ink: startInk };
const started = new Set();
const showsSamples = new URLSearchParams(location.search).has("sample");
const studio = await ask("studio");

function showView() {
  const named = location.hash.slice(1);
  const chosen = Object.hasOwn(starters, named) ? named : "start";
  for (const name of Object.keys(starters)) document.querySelector(`#${name}-view`).hidden = name !== chosen;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${chosen}` ? "page" : null;
  document.querySelector("#sample-note").hidden = !showsSamples || chosen === "start";
  document.querySelector("#sample-note a").href = `/#${chosen}`;
  if (started.has(chosen)) return;
  started.add(chosen);
  // Work on pictures belongs to their folder. Ink is the same with any. Work on a sample is not kept.
  const source = showsSamples && chosen !== "start" ? { sample: ask(`samples/${chosen}`) } : { keptAs: chosen === "ink" ? chosen : `${chosen} ${studio.key}` };
  starters[chosen](new View(document.querySelector(`#${chosen}-view`), source), studio);
}

if (studio.folder && !showsSamples) document.querySelector("#folder").append(html("bdi", {}, studio.folder), ` · ${counted(studio.photos, "photo")}`);
document.body.classList.toggle("has-folder", Boolean(studio.folder));
addEventListener("hashchange", showView);
showView();
