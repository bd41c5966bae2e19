"""Slides a model's features over the response maps, at every angle, scale and stretch, for peaks."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats
from ...backends.constants import FEATURE_GROUP, FEATURE_GROUPS, MOST_VARIANTS, RESPONSE_BLOCK, RESPONSE_FULL
from ...backends.structs import Peaks
from ..checks import ANY, checked, require
from ..deadline import checkpoint
from ..geometry import Array, Maps, Points, as_points, linear, norm, scale_of, single, whole
from ..ragged import ranges
from .edge_model import normal_of, perpendicular, shapes_apart
from .fields import real_field
from .gradient import direction_of
from .responses import Responses

FEATURES = FEATURE_GROUP * FEATURE_GROUPS
FULL_SCORE = FEATURE_GROUP * RESPONSE_FULL
PEAK_TOP = FULL_SCORE // 8  # A cell that scores within this of a peak belongs to its top.


def _templates(responses: Responses, places: Points, normals: Points, variants: Maps) -> Array:
    """By variant, group and feature: the direction, row and column that the first cell reads."""
    at, normal = linear(variants[:, None], places), normal_of(variants[:, None], perpendicular(normals))
    limit = responses.margin - 1
    rows, columns = (whole(np.floor(v.clip(-limit, limit) + 0.5)) + limit + 1 for v in (at.imag, at.real))
    directions = direction_of(normal.real, normal.imag) % len(responses.maps)
    return np.stack([directions, rows, columns], axis=-1).reshape(-1, FEATURE_GROUPS, FEATURE_GROUP, 3)


def _near_edges(responses: Responses, reach: int) -> Array:
    """For each cell, whether its block holds an edge within `reach` rows."""
    above, rows = np.pad(responses.occupied.cumsum(axis=0), ((1, 0), (0, 0))), np.arange(responses.height)
    near = above[np.minimum(rows + reach + 1, responses.height)] > above[np.maximum(rows - reach, 0)]
    return np.asarray(near.repeat(RESPONSE_BLOCK, axis=1)[:, : responses.width])


def _score_cells(responses: Responses, family: Array, least: int, slack: int) -> tuple[Array, Array]:
    """The best score among the templates at each cell, or `least` if none is better, and whose it is."""
    height, width = responses.height, responses.width

    def group_sum(group: list[list[int]]) -> Array:
        total = np.zeros((height, width), np.uint8)
        for direction, row, column in group:
            total += responses.maps[direction, row : row + height, column : column + width]
        return total

    best, winners = np.full((height, width), least, np.uint8), np.zeros((height, width), np.uint8)
    for index, (first, second, *others) in enumerate(family.tolist()):
        checkpoint()
        total = group_sum(first)
        promising = total > best - slack
        if not promising.any():
            continue
        total = (total >> 2) + (group_sum(second) >> 2)
        promising &= 2 * total > best - slack // 2
        if not promising.any():
            continue
        for group in others:
            total += group_sum(group) >> 2
        better = promising & (total > best)
        best[better], winners[better] = total[better], index
    return best, winners


def _peaks(scores: Array, least: int) -> tuple[Array, Array]:
    """The rows and columns that beat `least` and their eight neighbours. Of equal ones, the first wins."""
    (rows, columns), around = np.nonzero(scores > least), np.pad(scores, 1)
    here, is_peak = scores[rows, columns], np.ones(len(rows), bool)
    for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
        is_peak &= here > around[rows + 1 - down, columns + 1 - across]
        is_peak &= here >= around[rows + 1 + down, columns + 1 + across]
    return rows[is_peak], columns[is_peak]


def _to_middle(scores: Array, rows: Array, columns: Array) -> Array:
    """From each peak to the centroid of its top, as x and y in cells. A peak is often a plateau."""
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    around = np.pad(scores, 1)[rows + 1 + down, columns + 1 + across]
    heights = np.maximum(whole(around) - scores[rows, columns] + PEAK_TOP, 0)
    return single(heights.T @ np.c_[across, down]) / single(heights.sum(axis=0))[:, None]


def _neighbours(cells: Array) -> tuple[Array, Array]:
    """Every pair of indices whose cells touch or are the same."""
    row = 1 << 32
    places = cells.astype(np.int64) @ [1, row]
    order = places.argsort()
    middles = (places[:, None] + [-row, 0, row]).ravel()
    starts, ends = (places[order].searchsorted(middles + side) for side in (-1, 2))
    others, owners = ranges(starts, ends - starts)
    return owners // 3, order[others]


def _beaten(peaks: Peaks, variants: Maps, radius: Any, rival_share: Any, same_pose_cells: Any) -> Array:
    """The peaks that have a better one next to them, which scores much higher or has nearly the same pose."""
    peak, other = _neighbours(peaks.cells)
    apart = shapes_apart(variants[peaks.variants[peak]], variants[peaks.variants[other]]) * radius
    outdone = peaks.scores[peak] < rival_share * peaks.scores[other]
    return np.asarray(peak[(other < peak) & (outdone | (apart < same_pose_cells))])


def checked_families(family_ends: ArrayLike, variants: int) -> Array:
    ends = checked(family_ends, (ANY,), "family_ends", np.int32)
    require(
        all(
            start < end <= min(start + MOST_VARIANTS, variants)
            for start, end in pairwise([0, *ends.tolist()])
        ),
        "family_ends: must divide the variants into families of at most 256",
    )
    return ends


def scan_responses(
    responses: Responses,
    features: Floats,
    variants: Floats,
    family_ends: ArrayLike,
    least_score: Any,
    most: int,
    options: Any,
    threads: int,
    /,
) -> Peaks:
    features = checked(features, (FEATURES, 4), "features")
    variants = checked(variants, (ANY, 2, 3), "variants")
    families = pairwise([0, *checked_families(family_ends, len(variants)).tolist()])
    require(0 <= single(least_score) <= 1 and most >= 0, "least_score or most: is out of range")
    early_slack = real_field(options, "early_slack", 0, 1)
    rivalry = real_field(options, "rival_share", 0, 1), real_field(options, "same_pose_cells", 0, 100)

    places, normals = as_points(features), as_points(features[:, 2:])
    templates, radius = _templates(responses, places, normals, variants), norm(places).max()
    reach = min((scale_of(variants) * radius).max(initial=0), single(responses.height))
    near = _near_edges(responses, int(reach + 0.5))
    least = int(single(least_score) * FULL_SCORE)
    slack = min(int(early_slack * FULL_SCORE), least)
    found, shifts = [np.zeros((4, 0), int)], [np.zeros((0, 2), np.float32)]
    for start, end in families:
        best, winners = _score_cells(responses, templates[start:end], least, slack)
        best *= near
        at = _peaks(best, least)
        shifts.append(_to_middle(best, *at))
        found.append(np.stack([*at, start + whole(winners[at]), best[at]]))
    y, x, variant, score = np.concatenate(found, axis=1)
    order = np.lexsort((variant, x, y, -score))[:most]
    peaks = Peaks(single(np.c_[x, y][order]), whole(variant[order]), single(score[order]) / FULL_SCORE)
    beaten = _beaten(peaks, variants, radius, *rivalry)
    peaks.cells[:] += np.concatenate(shifts)[order]
    return Peaks._make(np.delete(values, beaten, axis=0) for values in peaks)
