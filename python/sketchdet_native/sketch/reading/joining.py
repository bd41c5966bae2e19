"""Joins paths end to end: where they meet, and across gaps."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from ..contour import is_loop
from ..polyline import Points, arc_lengths, distances, dot, length, looped, points_at, unit, without_repeats

# Lengths are fractions of the drawing's diagonal.
HEADING_LENGTH = 0.04  # An end's direction is measured over this length.
SAME_POINT_DISTANCE = 1e-5  # Ends this close are one point.
NEAR_GAP = 0.045  # A gap up to this is joined, unless the two ends run side by side.
FACING_GAP = 0.12  # A gap up to this is joined if the two ends point at each other.
MOST_ENDS_AT_A_POINT = 12  # Where more paths meet, none are joined.

# For `join_gaps`.
ALIGNED_COSINE = 0.7  # Two directions agree if their cosine exceeds this.
WIDEST_CLOSING_GAP = 0.25  # The gap between one path's two ends, as a share of its length.
WIDEST_JOINING_GAP = 1.5  # The gap between two paths, as a multiple of the shorter one's length.
FACING_DISCOUNT = 0.5  # In the order of joining, a gap between facing ends counts as this share of itself.

# Maps each joined end to its partner. End 2k is the start of path k, and end 2k + 1 its last point.
Links = dict[int, int]


def end_points(paths: list[Points]) -> Points:
    return np.array([path[k] for path in paths for k in (0, -1)])


def heading(paths: list[Points], end: int, diagonal: float) -> Points:
    """The direction in which a path leaves through one of its ends."""
    path = paths[end // 2][:: -1 if end % 2 else 1]
    behind = points_at(path, arc_lengths(path), np.array([HEADING_LENGTH * diagonal]))
    return unit(path[0] - behind[0])


def join_meeting(paths: list[Points], diagonal: float) -> list[Points]:
    """Joins paths that share an end point. At a fork, the straightest way through is taken."""
    loops, paths = _loops_and_others(paths)
    if not paths:
        return loops
    ends = end_points(paths)
    cells = np.round((ends - ends.min(0)) / (SAME_POINT_DISTANCE * diagonal)).astype(np.int64)
    meeting = defaultdict(list)
    for end, (x, y) in enumerate(cells.tolist()):
        meeting[x, y].append(end)
    pairs: list[tuple[int, int]] = []
    for group in meeting.values():
        if len(group) == 2:
            pairs.append((group[0], group[1]))
        elif 2 < len(group) <= MOST_ENDS_AT_A_POINT:
            headings = {end: heading(paths, end, diagonal) for end in group}
            bends = sorted((float(headings[a] @ headings[b]), a, b) for a, b in combinations(group, 2))
            pairs += [(a, b) for _, a, b in bends]
    return loops + _chain(paths, _first_come(pairs), SAME_POINT_DISTANCE * diagonal)


def join_gaps(paths: list[Points], diagonal: float) -> list[Points]:
    """Joins ends that nearly meet, nearest first."""
    loops, paths = _loops_and_others(paths)
    if not paths:
        return loops
    ends = end_points(paths)
    headings = np.array([heading(paths, end, diagonal) for end in range(len(ends))])
    gaps = distances(ends, ends) / diagonal
    ahead = dot(headings[:, None], unit(ends[None] - ends[:, None]))
    side_by_side = (headings @ headings.T > ALIGNED_COSINE) & (gaps > NEAR_GAP / 2)
    facing = np.minimum(ahead, ahead.T) > ALIGNED_COSINE
    lengths = np.repeat([length(path) / diagonal for path in paths], 2)
    owner = np.arange(len(ends)) // 2
    too_short = gaps > np.where(
        owner[:, None] == owner,
        WIDEST_CLOSING_GAP * lengths,
        WIDEST_JOINING_GAP * np.minimum.outer(lengths, lengths),
    )
    joinable = ((gaps < NEAR_GAP) & ~side_by_side) | ((gaps < FACING_GAP) & facing)
    first, second = np.nonzero(np.triu(joinable & ~too_short, 1))
    order = np.argsort((gaps * np.where(facing, FACING_DISCOUNT, 1.0))[first, second], kind="stable")
    pairs = list(zip(first[order].tolist(), second[order].tolist(), strict=True))
    return loops + _chain(paths, _first_come(pairs), SAME_POINT_DISTANCE * diagonal)


def _loops_and_others(paths: list[Points]) -> tuple[list[Points], list[Points]]:
    return [path for path in paths if is_loop(path)], [path for path in paths if not is_loop(path)]


def _first_come(pairs: list[tuple[int, int]]) -> Links:
    """Links the pairs of ends in the given order, skipping those with an end that is already linked."""
    links: Links = {}
    for a, b in pairs:
        if a not in links and b not in links:
            links[a], links[b] = b, a
    return links


def _chain(paths: list[Points], links: Links, same_point: float) -> list[Points]:
    """Concatenates linked paths. Chains are followed from the free ends first; what is left forms loops."""
    chains, used = [], set()
    ends = range(2 * len(paths))
    for start in [*(end for end in ends if end not in links), *ends]:
        pieces: list[Points] = []
        end: int | None = start
        while end is not None and end // 2 not in used:
            used.add(end // 2)
            piece = paths[end // 2][:: -1 if end % 2 else 1]
            pieces.append(piece[1:] if pieces and _near(pieces[-1][-1], piece[0], same_point) else piece)
            end = links.get(end ^ 1)
        if pieces:
            chain = np.concatenate(pieces)
            if end is not None:
                chain = looped(chain[:-1] if _near(chain[0], chain[-1], same_point) else chain)
            chains.append(without_repeats(chain))
    return [chain for chain in chains if len(chain) > 1]


def _near(a: Points, b: Points, reach: float) -> bool:
    return bool(abs(a[0] - b[0]) <= reach and abs(a[1] - b[1]) <= reach)
