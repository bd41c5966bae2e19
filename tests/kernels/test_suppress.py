"""Suppression, against its rule applied to one pair of claims at a time."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from sketchdet_native.backends.tuning import SUPPRESS


class Claim(NamedTuple):
    points: np.ndarray
    seen: np.ndarray
    box: np.ndarray
    reach: float


def conflicts(claim, holder):
    low, high = np.maximum(claim.box[:2], holder.box[:2]), np.minimum(claim.box[2:], holder.box[2:])
    common = (high - low).clip(0).prod()
    overlap = common / (sum((c.box[2:] - c.box[:2]).prod() for c in (claim, holder)) - common)
    samples = claim.points[::4][claim.seen[::4]]
    taken = [np.hypot(*(holder.points - p).T).min() < max(claim.reach, holder.reach) for p in samples]
    return common > 0 and (overlap > 0.8 or sum(taken) / max(len(taken), 1) + 0.4 * overlap > 0.6)


def test_a_claim_stands_unless_a_better_standing_one_explains_it(core, rngs):
    dropped = stood = 0
    for rng in rngs:
        count, size = 14, rng.integers(5, 60)
        circle = np.exp(2j * np.pi * np.arange(size) / size)[:, None].view(float)
        traced = circle * rng.uniform(8, 12, (count, 1, 1)) + rng.normal(0, 5, (count, 1, 2))
        seen, boxes = rng.random((count, size)) < rng.random(), np.c_[traced.min(axis=1), traced.max(axis=1)]
        reaches, groups = rng.uniform(0.5, 4, count), rng.integers(2, size=count)
        log_odds = np.r_[rng.normal(size=count - 2), -np.inf, -np.inf]
        claims = list(map(Claim, traced, seen, boxes, reaches))
        order, expected = sorted(range(count - 2), key=lambda k: (groups[k], -log_odds[k])), []
        for k in order:
            if not any(groups[k] == groups[held] and conflicts(claims[k], claims[held]) for held in expected):
                expected.append(k)
        poses = np.eye(2, 3) * (reaches / SUPPRESS.same_boundary_distance)[:, None, None]
        fits = SimpleNamespace(log_odds=log_odds, boxes=boxes, poses=poses, traced=traced, seen=seen)
        assert core.suppress(fits, groups, SUPPRESS).tolist() == expected
        leading = [
            k
            for place, k in enumerate(expected)
            if log_odds[k] >= 0.8 or (log_odds[k] > -0.5 and groups[k] not in groups[expected[:place]])
        ]
        few = SUPPRESS._replace(least_log_odds=-0.5, most_kept=1, sure_log_odds=0.8)
        assert core.suppress(fits, groups, few).tolist() == leading
        dropped, stood = dropped + len(order) - len(expected), stood + len(expected)
    assert min(dropped, stood) > 50
