// Builds elements. Strings become text nodes, so a name is never read as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A lone point is repeated, which makes a dot of it.
export const line = (points, attributes = {}) =>
  svg("polyline", { points: (points.length > 1 ? points : [points[0], points[0]]).join(" "), ...attributes });

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const downloadLines = (name, records) => download(name, records.map((each) => `${JSON.stringify(each)}\n`).join(""));
