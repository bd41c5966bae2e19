// Shows the view that the address names, and starts it when it is first shown.
import { counted, html } from "./elements.js";
import { startInk } from "./ink.js";
import { ask } from "./requests.js";
import { startSearch } from "./search.js";
import { startTeach } from "./teach.js";
import { View } from "./view.js";

const starters = { search: startSearch, teach: startTeach, ink: startInk };
const started = new Set();
const studio = await ask("studio");

function showView() {
  const named = location.hash.slice(1);
  const chosen = Object.hasOwn(starters, named) ? named : studio.folder ? "search" : "ink";
  for (const name of Object.keys(starters)) {
    document.querySelector(`#${name}-view`).hidden = name !== chosen;
    document.querySelector(`nav a[href="#${name}"]`).ariaCurrent = name === chosen ? "page" : null;
  }
  if (started.has(chosen)) return;
  started.add(chosen);
  // Work on photos belongs to their folder. Ink is the same with any.
  const keptAs = chosen === "ink" ? chosen : `${chosen} ${studio.key}`;
  starters[chosen](new View(document.querySelector(`#${chosen}-view`), keptAs), studio);
}

if (studio.folder) document.querySelector("#folder").append(html("bdi", {}, studio.folder), ` · ${counted(studio.photos, "photo")}`);
addEventListener("hashchange", showView);
showView();
