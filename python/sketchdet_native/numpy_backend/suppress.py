"""Overlap suppression by shared evidence: two detections conflict if they explain the same boundaries."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Ints
from .checks import ANY, checked, require
from .geometry import Array, Points, as_points, norm2, single, whole, within

SAME_BOX = 0.8
BOX_WEIGHT = 0.4
MOST_SHARED = 0.6
SAMPLE_STEP = 4  # Points.


def _area(low: Array, high: Array) -> Array:
    return np.asarray(np.maximum(high - low, 0).prod(axis=-1))


def _shared(samples: Points, seen: Array, reach: Array, outline: Points, box: Array) -> Array:
    """The share of each claim's seen samples that lie on the holder's outline."""
    margin = reach[:, None]
    claim, sample = np.nonzero(
        seen & within(samples, *(box[:2, None, None] - margin), *(box[2:, None, None] + margin))
    )
    taken = (norm2(outline - samples[claim, sample, None]) < margin[claim] ** 2).any(axis=1)
    return single(np.bincount(claim[taken], minlength=len(seen))) / single(np.maximum(seen.sum(axis=1), 1))


def suppress(
    traced: Sequence[Floats], seen: Sequence[Flags], boxes: Floats, reaches: Floats, order: Ints, /
) -> Ints:
    require(len(traced) == len(seen), "each array of points needs its flags")
    groups = [as_points(checked(points, (ANY, ANY, 2), "traced")) for points in traced]
    outlines = [outline for group in groups for outline in group]
    count = len(outlines)
    boxes, reaches = checked(boxes, (count, 4), "boxes"), checked(reaches, (count,), "reaches")
    standing = checked(order, (ANY,), "order", np.int32)
    require(((standing >= 0) & (standing < count)).all(), "order: out of range")
    # Shorter outlines are filled up with unseen points.
    shape = (count, max((group.shape[1] for group in groups), default=0))
    points, flags, first = np.zeros(shape, np.complex64), np.zeros(shape, bool), 0
    for group, own in zip(groups, seen, strict=True):
        place = np.s_[first : first + len(group), : group.shape[1]]
        points[place], flags[place] = group, checked(own, group.shape, "seen", bool)
        first += len(group)
    samples, sampled = points[:, ::SAMPLE_STEP], flags[:, ::SAMPLE_STEP]

    areas, kept = _area(boxes[:, :2], boxes[:, 2:]), []
    while len(standing):
        holder, standing = standing[0], standing[1:]
        kept.append(holder)
        box = boxes[holder]
        common = _area(np.maximum(boxes[standing, :2], box[:2]), np.minimum(boxes[standing, 2:], box[2:]))
        touching = np.flatnonzero(common > 0)
        rivals = standing[touching]
        overlap = common[touching] / (areas[rivals] + areas[holder] - common[touching])
        reach = np.maximum(reaches[rivals], reaches[holder])
        shared = _shared(samples[rivals], sampled[rivals], reach, outlines[holder], box)
        standing = np.delete(
            standing, touching[(overlap > SAME_BOX) | (shared + BOX_WEIGHT * overlap > MOST_SHARED)]
        )
    return whole(kept)
