// Builds elements. Strings become text nodes, so a name is never read as markup.

// An attribute that is a function becomes a handler, and one that is undefined is left out.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A lone point is repeated, which makes a dot of it.
export const line = (points, attributes = {}) =>
  svg("polyline", { points: (points.length > 1 ? points : [points[0], points[0]]).join(" "), ...attributes });

export const rectangle = ([x0, y0, x1, y1], attributes = {}) =>
  svg("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...attributes });

// Lines that stand out on any photo.
export function traced(contours, colour) {
  const d = contours.map((points) => `M${points.join(" ")}`).join("");
  return svg("g", {}, svg("path", { class: "halo", d }), svg("path", { class: "traced", d, stroke: colour }));
}

const ICONS = {
  right: "M5 12.5l4.5 4.5L19 7.5",
  wrong: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  redo: "M15 5l5 5-5 5M20 10H10a5 5 0 0 0 0 10h3",
  erase: "M9 19.5L4 14.5 14 4.5l6.5 6.5-8.5 8.5zM8.5 10l6.5 6.5M12 19.5h8",
  clear: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  larger: "M12 5v14M5 12h14",
  smaller: "M5 12h14",
  open: "M3.5 19V5h6l2 2.5h9V19z",
};
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick, attributes = {}) =>
  html("button", { class: name, "aria-label": label, title: label, onclick, ...attributes }, icon(name));

export const toolButton = (name, label, onclick) =>
  html("button", { class: name, title: label, "aria-label": label, onclick }, icon(name), html("span", {}, label));

// As in the marked-up files, in take_off.py.
const LABEL_COLOURS = ["#e0218a", "#0a7cff", "#0c9444", "#e06000", "#8347e5", "#008c99", "#d62020", "#857800"];
export const labelColour = (number) => LABEL_COLOURS[number % LABEL_COLOURS.length];

// The golden angle keeps any few hues far apart.
export const colour = (number) => `oklch(0.56 0.19 ${(150 + 137.5 * number) % 360})`;

export const swatch = (fill) =>
  svg("svg", { class: "swatch", viewBox: "0 0 2 2", "aria-hidden": "true" }, svg("circle", { cx: 1, cy: 1, r: 1, fill }));

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const downloadLines = (name, records) => download(name, records.map((each) => `${JSON.stringify(each)}\n`).join(""));
