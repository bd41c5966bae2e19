"""Learns the layouts: clusters the drawings, and gives each cluster a minimum spanning tree of its parts.

A slot is a place for one stroke of one part. With `flexible`, every part has two slots.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..loops.min_sum import RELATIONS, relate
from ..loops.shape import Measures
from ..pictorial.layouts import NEVER, TERMS, Layouts
from ..settings import InkSettings
from ..strokes import Floats, Indices
from .examples import Examples

ANGLE, CONTACT = 4, 5  # Their indices among the relations.
MAX_NODES = 6  # In a flexible layout. The verifier adds an object's other strokes.
MIN_PRESENCE_SHARE = 0.3  # A flexible layout keeps the slots that this share of its drawings fill.
MIN_SPREAD = np.array([0.04, 0.04, 0.15, 0.12, 0.25, 0.12])  # The least standard deviation of each relation.
CHANCE_COST = 2.0  # The negative log-density of the relations of two unrelated strokes.
APPEARANCE_WEIGHT = 0.25  # Shape features are far from independent, so their evidence is scaled down.
DRAWINGS_PER_CLUSTER = 20  # There is one cluster, and another for each this many drawings.
CLUSTERING_ROUNDS = 12


def learn_layouts(
    examples: Examples, strokes: Measures, others: Measures, settings: InkSettings, rng: np.random.Generator
) -> Layouts:
    """Layouts for the `examples`, whose measures are `strokes`. `others` are the background's measures."""
    repeats = 2 if settings.flexible else 1
    slots = _fill_slots(examples, strokes, repeats)
    clusters = _cluster(_as_vectors(examples, strokes, slots), settings.layouts, rng)
    columns: list[tuple[NDArray[Any], ...]] = []
    for cluster in np.unique(clusters):
        members = slots[clusters == cluster]
        nodes = _choose_nodes(members, np.asarray(strokes.size), settings)
        table = members[members[:, nodes[0]] >= 0] if settings.flexible else members
        order, parent, mean, variance = _span(table[:, nodes], strokes, settings)
        table = table[:, nodes[order]]
        present = table >= 0
        share = ((present & present[:, parent]).sum(0) + 1) / (present[:, parent].sum(0) + 2)
        missing = -np.log(1 - share) if settings.flexible else np.full(len(nodes), NEVER)
        unary = np.zeros((len(nodes), TERMS))
        if settings.appearance:
            unary += _appearance_costs(table, strokes, others)
        unary[1:, -1] += (_normaliser(variance) - CHANCE_COST - np.log(share))[1:]
        unary[0, -1] -= np.log(len(table) / len(slots))
        first = sum(len(column[0]) for column in columns)
        parent = np.where(parent < 0, -1, parent + first)
        columns.append((nodes[order] // repeats, parent, mean, 0.5 / variance, missing, unary))
    arrays = {key: np.concatenate([column[n] for column in columns]) for n, key in enumerate(Layouts._fields)}
    return Layouts.from_arrays(arrays, examples.parts.shape[1])


def _fill_slots(examples: Examples, strokes: Measures, repeats: int) -> Indices:
    """For each drawing and slot, a stroke's index or -1. A part's `repeats` longest strokes fill its slots.

    If two are of similar length, the left one comes first.
    """
    part_count, length = examples.parts.shape[1], np.asarray(strokes.length)
    keys = examples.drawings.owners * part_count + examples.parts.argmax(1)
    order = np.lexsort((-length, keys))
    ranks = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    slots = np.full((len(examples.drawings.counts) * part_count, repeats), -1, np.intp)
    slots[keys[order][ranks < repeats], ranks[ranks < repeats]] = order[ranks < repeats]
    first, last, x = slots[:, 0], slots[:, -1], np.asarray(strokes.x)
    swapped = (last >= 0) & (2 * length[last] > length[first]) & (x[last] < x[first])
    slots[swapped] = slots[swapped, ::-1]
    return slots.reshape(-1, part_count * repeats)


def _as_vectors(examples: Examples, strokes: Measures, slots: Indices) -> Floats:
    """Each drawing as one vector, in which large strokes count most."""
    boxes = np.column_stack([strokes.x, strokes.y, strokes.width, strokes.height])
    boxes[:, :2] *= np.sqrt(strokes.size)[:, None]
    vectors: Floats = (boxes[slots] * (slots >= 0)[:, :, None]).reshape(len(examples.drawings.counts), -1)
    return vectors


def _cluster(vectors: Floats, count: int, rng: np.random.Generator) -> Indices:
    """The cluster of each vector, by k-means with up to `count` clusters."""
    centres = vectors[
        rng.choice(len(vectors), min(count, len(vectors) // DRAWINGS_PER_CLUSTER + 1), replace=False)
    ]
    for _ in range(CLUSTERING_ROUNDS):
        clusters: Indices = ((centres * centres).sum(1) - 2 * vectors @ centres.T).argmin(1)
        belongs = (clusters == np.unique(clusters)[:, None]).astype(float)
        centres = belongs @ vectors / belongs.sum(1, keepdims=True)
    return clusters


def _choose_nodes(slots: Indices, size: Floats, settings: InkSettings) -> Indices:
    """The slots that become nodes. The first, which is large and seldom missing, is the root."""
    presence = (slots >= 0).mean(0)
    worth = presence * np.where(slots >= 0, np.sqrt(size[slots]) + 0.1, 0).mean(0)
    nodes = np.argsort(-worth, kind="stable")
    if settings.flexible:
        beside_root = (slots[slots[:, nodes[0]] >= 0] >= 0).mean(0)
        nodes = nodes[beside_root[nodes] >= MIN_PRESENCE_SHARE][:MAX_NODES]
    else:
        nodes = nodes[presence[nodes] > 0]
    return np.asarray(nodes, np.intp)


def _span(
    table: Indices, strokes: Measures, settings: InkSettings
) -> tuple[Indices, Indices, Floats, Floats]:
    """The tree over the columns of `table`, which has a stroke's index for each drawing and node.

    Returns the columns in tree order, and in that order their parents and their relations' means and
    variances.
    """
    count = table.shape[1]
    filled = np.maximum(table, 0)
    relations = np.zeros((table.size, RELATIONS, count), np.float32)
    relate(strokes, filled.ravel(), np.repeat(filled, count, axis=0), relations)
    values = relations.reshape(-1, count, RELATIONS, count).transpose(1, 3, 2, 0).astype(float, order="C")
    present = (table >= 0).T
    both = (present[:, None] & present)[:, :, None]
    pairs = both.sum(-1)
    mean = (values * both).sum(-1) / np.maximum(pairs, 1)
    # An axis has no direction, so angles wrap at half a turn.
    doubled, seen = 2 * values[:, :, ANGLE].astype(np.float32), both[:, :, 0]
    mean[..., ANGLE] = (
        np.arctan2((np.sin(doubled) * seen).sum(-1), (np.cos(doubled) * seen).sum(-1)) / 2 % np.pi
    )
    errors = np.abs(values - mean[..., None])
    errors[:, :, ANGLE] = np.minimum(errors[:, :, ANGLE], np.pi - errors[:, :, ANGLE])
    variance = ((errors * errors * both).sum(-1) + 0.1) / (pairs + 0.1) + MIN_SPREAD**2
    if not settings.appearance:
        variance[..., CONTACT] = np.inf
    # The negative log-likelihood of an edge over all drawings; a pair that is not there counts as chance.
    costs = pairs[..., 0] * (_normaliser(np.e * variance) - 2 * CHANCE_COST)
    order, parent = minimum_spanning_tree(costs + costs.T)
    return order, parent, mean[order[parent], order], variance[order[parent], order]


def _normaliser(variance: Floats) -> Floats:
    """The constant of a Gaussian's negative log-density. A relation of infinite variance is not in use."""
    constant: Floats = np.log(2 * np.pi * variance, where=variance < np.inf, out=np.zeros_like(variance)).sum(
        -1
    )
    return constant / 2


def minimum_spanning_tree(costs: Floats) -> tuple[Indices, Indices]:
    """Prim's algorithm from node 0: the nodes as they join, and the place of each one's parent among them."""
    order, parent = [0], [-1]
    while len(order) < len(costs):
        offers = costs[order]
        offers[:, order] = np.inf
        place, node = divmod(int(offers.argmin()), len(costs))
        order.append(node)
        parent.append(place)
    return np.array(order), np.array(parent)


def _appearance_costs(table: Indices, strokes: Measures, others: Measures) -> Floats:
    """For each column, `Layouts.unary`: the negative log-ratio of two Gaussians over shape features.

    One is fitted to the column's strokes, and the other to the background's.
    """
    usual = np.asarray(others.appearance)[:: len(others.x) // 500 + 1]
    usual_mean, usual_variance = usual.mean(0), usual.var(0) + 1e-3
    costs = []
    for column in table.T:
        features = np.asarray(strokes.appearance)[column[column >= 0]]
        mean, variance = features.mean(0), features.var(0) + (0.1 + 2 / len(features)) * usual_variance
        constant = (
            mean**2 / variance - usual_mean**2 / usual_variance + np.log(variance / usual_variance)
        ).sum()
        linear, square = usual_mean / usual_variance - mean / variance, 1 / variance - 1 / usual_variance
        costs.append(np.concatenate([2 * linear, square, [constant]]))
    return np.array(APPEARANCE_WEIGHT / 2 * np.stack(costs), np.float64)
