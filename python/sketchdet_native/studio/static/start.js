// The first screen. Each view's card shows its sample, with the box or the sketch that it begins from.
import { rectangle, svg, traced } from "./elements.js";
import { ask } from "./requests.js";

export function startStart(view) {
  for (const frame of view.element.querySelectorAll("[data-sample]")) {
    view.task(async () => {
      const { pictures: [{ key }], width, height, examples, strokes } = await ask(`samples/${frame.dataset.sample}`);
      frame.append(svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "xMidYMid slice", "aria-hidden": "true" },
        svg("image", { href: `/photos/${key}/small`, width, height, preserveAspectRatio: "none" }),
        traced(strokes, "#4dff88"), ...examples.map(({ box }) => rectangle(box, { class: "example" }))));
    })();
  }
}
