// What counts in a picture: the detector's matches, corrected by the user's marks, without the areas left out.
// A mark is { picture, label, box, isRight }. It holds whether or not the detector has learned it yet.
import { around, centre, holds, median, offCentre, sides } from "./boxes.js";

const SNAP = 0.5; // A click this near the centre of a weak match, as a share of its radius, means that match.

const isAbout = (mark, match) => mark.label === match.label && offCentre(match.box, centre(mark.box)) < 1;

// Of the `things` with a box that pass `test`, the one whose centre is nearest, if that is within `reach` radii.
export function nearest(things, point, reach, test = () => true) {
  let best;
  for (const thing of things) {
    const off = offCentre(thing.box, point);
    if (off < reach && test(thing)) [best, reach] = [thing, off];
  }
  return best;
}

// Row by row, as one reads. A row is at most one match high, and ends at the widest gap within that height.
function inReadingOrder(matches) {
  const height = median(matches.map(({ box }) => sides(box)[1]));
  const sorted = matches.toSorted((one, other) => centre(one.box)[1] - centre(other.box)[1]);
  const ys = [...sorted.map(({ box }) => centre(box)[1]), Infinity];
  const rows = [];
  for (let first = 0, last; first < sorted.length; first = last + 1) {
    last = first;
    for (let k = first; ys[k] - ys[first] < height; k++) if (ys[k + 1] - ys[k] >= ys[last + 1] - ys[last]) last = k;
    rows.push(sorted.slice(first, last + 1));
  }
  return rows.flatMap((row) => row.sort((one, other) => centre(one.box)[0] - centre(other.box)[0]));
}

// The counted matches, in the order of their numbers. One that the user vouches for has its `mark`, and is
// `isByHand` if the detector does not find it.
export function tally(candidates, threshold, marks, leftOut) {
  const matches = new Set(candidates.filter((match) => match.score >= threshold));
  const vouched = [];
  for (const mark of marks.toSorted((one, other) => other.isRight - one.isRight)) {
    const meant = nearest(matches, centre(mark.box), mark.isRight ? 1 : SNAP, (match) => isAbout(mark, match));
    matches.delete(meant);
    if (mark.isRight) vouched.push({ ...meant ?? { label: mark.label, box: mark.box, score: 1, outline: [], isByHand: true }, mark });
  }
  return inReadingOrder([...matches, ...vouched].filter(({ box }) => !leftOut.some((area) => holds(area.box, centre(box)))));
}

// The candidates below the threshold that lie where nothing is counted, marked or left out.
export function nearMisses(candidates, threshold, matches, marks, leftOut) {
  const settled = [...matches, ...marks, ...leftOut];
  return candidates.filter(({ score, box }) => score < threshold && !settled.some((thing) => holds(thing.box, centre(box))));
}

// The label and box of a missed object at a point: a weak match's, or else those usual for the `example`'s label.
export function missedAt(point, candidates, matches, example) {
  const weak = nearest(candidates, point, SNAP);
  if (weak) return { label: weak.label, box: weak.box };
  const boxes = [example, ...matches.filter(({ label }) => label === example.label)].map(({ box }) => box);
  return { label: example.label, box: around(point, [0, 1].map((axis) => median(boxes.map((box) => sides(box)[axis])))) };
}
