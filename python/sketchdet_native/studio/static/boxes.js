// Boxes are [x0, y0, x1, y1], and points [x, y], in a picture's pixels.

export const boxOf = (path) => [Math.min, Math.max].flatMap((pick) => [0, 1].map((axis) => pick(path[0][axis], path.at(-1)[axis])));

export const centre = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

export const sides = ([x0, y0, x1, y1]) => [x1 - x0, y1 - y0];

export const around = ([x, y], [width, height]) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2];

export const holds = ([x0, y0, x1, y1], [x, y]) => x0 <= x && x <= x1 && y0 <= y && y <= y1;

// How far a point is from a box's centre: 1 on the oval that fills the box.
export const offCentre = ([x0, y0, x1, y1], [x, y]) => Math.hypot((2 * x - x0 - x1) / (x1 - x0), (2 * y - y0 - y1) / (y1 - y0));

// The area that both cover, over the area that either does.
export function overlap(one, other) {
  const area = (box) => sides(box).reduce((product, side) => product * Math.max(side, 0), 1);
  const common = area(one.map((value, k) => (k < 2 ? Math.max : Math.min)(value, other[k])));
  return common / (area(one) + area(other) - common);
}

export const median = (numbers) => numbers.toSorted((one, other) => one - other)[numbers.length >> 1];
