// Starts both views, and shows the one that the address names.
import { startInk } from "./ink.js";
import { startSearch } from "./search.js";

const views = { "#search": document.querySelector("#search-view"), "#ink": document.querySelector("#ink-view") };

function showView() {
  const chosen = location.hash in views ? location.hash : "#search";
  for (const [hash, view] of Object.entries(views)) {
    view.hidden = hash !== chosen;
    document.querySelector(`nav a[href="${hash}"]`).ariaCurrent = view.hidden ? null : "page";
  }
}

addEventListener("hashchange", showView);
showView();
startSearch(views["#search"]);
startInk(views["#ink"]);
