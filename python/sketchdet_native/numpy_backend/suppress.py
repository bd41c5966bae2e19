"""Overlap suppression by shared evidence: two detections conflict if they explain the same boundaries."""

from collections import Counter

import numpy as np

from ..arrays import Ints
from ..backends.structs import Fits
from ..backends.tuning import SuppressOptions
from ..boxes import common_area
from .checks import ANY, checked
from .geometry import Array, Points, as_points, column, norm, norm2, single, whole, within


def _shared(samples: Points, seen: Array, reach: Array, outline: Points, box: Array) -> Array:
    """The share of each claim's seen samples that lie on the holder's outline."""
    margin = reach[:, None]
    claim, sample = np.nonzero(
        seen & within(samples, *(box[:2, None, None] - margin), *(box[2:, None, None] + margin))
    )
    taken = (norm2(outline - samples[claim, sample, None]) < margin[claim] ** 2).any(axis=1)
    return single(np.bincount(claim[taken], minlength=len(seen))) / single(np.maximum(seen.sum(axis=1), 1))


def suppress(fits: Fits, groups: Ints, options: SuppressOptions, /) -> Ints:
    outlines = as_points(checked(fits.traced, (ANY, ANY, 2), "traced"))
    count, seen = len(outlines), checked(fits.seen, outlines.shape, "seen", bool)
    groups, boxes = checked(groups, (count,), "groups", np.int32), checked(fits.boxes, (count, 4), "boxes")
    reaches = norm(column(checked(fits.poses, (count, 2, 3), "poses"), 1)) * options.same_boundary_distance
    standing = np.lexsort((-single(fits.log_odds), groups))
    standing = standing[fits.log_odds[standing] > options.least_log_odds]
    samples, sampled = outlines[:, :: options.sample_step], seen[:, :: options.sample_step]

    areas, kept = common_area(boxes, boxes), []
    counts: Counter[int] = Counter()
    while len(standing):
        holder, standing = standing[0], standing[1:]
        if counts[groups[holder]] >= options.most_kept and fits.log_odds[holder] < options.sure_log_odds:
            continue
        kept.append(holder)
        counts[groups[holder]] += 1
        box = boxes[holder]
        common = common_area(boxes[standing], box)
        touching = np.flatnonzero((common > 0) & (groups[standing] == groups[holder]))
        rivals = standing[touching]
        overlap = common[touching] / (areas[rivals] + areas[holder] - common[touching])
        reach = np.maximum(reaches[rivals], reaches[holder])
        shared = _shared(samples[rivals], sampled[rivals], reach, outlines[holder], box)
        standing = np.delete(
            standing,
            touching[
                (overlap > options.same_box_iou)
                | (shared + options.box_weight * overlap > options.most_shared)
            ],
        )
    return whole(kept)
