"""Joining the separate lines and arcs of a CAD outline into strokes."""

from collections import defaultdict

import numpy as np

from ..pen_drawing import Stroke

GAP = 1e-6  # Ends that are nearer than about this share of the drawing's size are one point.


def join_ends(strokes: list[Stroke]) -> list[Stroke]:
    """Join strokes wherever exactly two ends meet. End 2i is the start of stroke i, and 2i + 1 its end."""
    ends = np.concatenate([stroke[[0, -1]] for stroke in strokes])
    cell = GAP * np.ptp(np.concatenate(strokes), axis=0).max() or 1
    meeting = defaultdict(list)
    for index, (x, y) in enumerate(np.rint((ends - ends[0]) / cell).tolist()):
        meeting[x, y].append(index)
    partner = {pair[side]: pair[1 - side] for pair in meeting.values() if len(pair) == 2 for side in (0, 1)}

    joined = []
    taken = set()
    # Open chains are entered at a loose end, so that only loops are left for the second pass.
    for first in [end for end in range(len(ends)) if end not in partner] + list(range(0, len(ends), 2)):
        pieces: list[Stroke] = []
        end: int | None = first
        while end is not None and end // 2 not in taken:
            taken.add(end // 2)
            stroke = strokes[end // 2][::-1] if end % 2 else strokes[end // 2]
            pieces.append(stroke[1:] if pieces else stroke)
            end = partner.get(end ^ 1)
        if pieces:
            joined.append(np.concatenate(pieces))
            if end == first:
                joined[-1][-1] = joined[-1][0]
    return joined
