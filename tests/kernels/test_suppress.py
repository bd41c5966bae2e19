"""Suppression, against its rule applied to one pair of claims at a time."""

from typing import NamedTuple

import numpy as np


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
        traced = []
        for size in rng.integers(5, 60, 2):
            circle = np.exp(2j * np.pi * np.arange(size) / size)[:, None].view(float)
            traced.append(circle * rng.uniform(8, 12, (7, 1, 1)) + rng.normal(0, 6, (7, 1, 2)))
        seen = [rng.random(group.shape[:2]) < rng.random() for group in traced]
        claims = [
            Claim(points, flags, np.r_[points.min(axis=0), points.max(axis=0)], rng.uniform(0.5, 4))
            for group, own in zip(traced, seen, strict=True)
            for points, flags in zip(group, own, strict=True)
        ]
        order, expected = rng.permutation(len(claims))[:12], []
        for k in order:
            if not any(conflicts(claims[k], claims[holder]) for holder in expected):
                expected.append(k)
        _, _, boxes, reaches = zip(*claims, strict=True)
        assert core.suppress(traced, seen, np.array(boxes), np.array(reaches), order).tolist() == expected
        dropped, stood = dropped + len(order) - len(expected), stood + len(expected)
    assert min(dropped, stood) > 50
