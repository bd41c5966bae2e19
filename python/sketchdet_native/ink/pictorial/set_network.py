"""The architecture of the verifier and the namer, in NumPy: it names a group's strokes and scores the group.

Every stroke passes through the same layers, which also see the mean and the maximum over the group (Zaheer et
al., Deep Sets, 2017). So any stroke can affect any other, unlike in a tree, and their order does not matter.
The outputs for a stroke are called names, and those for the group verdicts. The namer has no verdicts. The
verifier has one extra name, its last, which means "not part of the object".
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..dense import (
    affine,
    back,
    dequantised,
    layer_views,
    quantised,
    rectified,
    sigmoid,
    softmax,
    write_gradient,
)
from ..groups import Rows
from ..loops.context import CONTEXT
from ..loops.layers import adam, add_up, pool, rectify, unpool
from ..strokes import Singles, offsets

VERDICT_WIDTH = 48  # The units in the hidden layer before the verdicts.
VERDICT_WEIGHT = 6  # The weight of a verdict in the training loss, where one stroke's name has 1.


class Outputs(NamedTuple):
    """Logits per row and per group, with the activations that their gradient needs."""

    names: Singles
    verdicts: Singles
    activations: tuple[Singles, ...]


class Targets(NamedTuple):
    """The wanted probabilities. Each row of `names` is scaled by its weight in the loss, which may be 0."""

    names: Singles
    verdicts: Singles


def layer_shapes(width: int, names: int, verdicts: int) -> dict[str, tuple[int, int]]:
    """The last row of each matrix is its bias."""
    hidden = VERDICT_WIDTH if verdicts else 0
    return {
        "first": (CONTEXT + 1, width),
        "second": (width, width),
        "shared": (2 * width + 1, width),
        "names": (width + 1, names),
        "whole": (2 * width + 1, hidden),
        "verdicts": (hidden + 1, verdicts),
    }


class Network:
    def __init__(self, layers: Mapping[str, Singles]) -> None:
        self.layers = dict(layers)

    def __call__(self, rows: Rows) -> Outputs:
        layers, starts = self.layers, rows.groups.starts
        first = rectified(rows.features, layers["first"])
        first_pooled = _pooled(first, rows)
        second = first @ layers["second"]
        rectify(second, starts, affine(first_pooled, layers["shared"]))
        second_pooled = _pooled(second, rows)
        whole = rectified(second_pooled, layers["whole"])
        activations = (first, first_pooled, second, second_pooled, whole)
        return Outputs(affine(second, layers["names"]), affine(whole, layers["verdicts"]), activations)

    def gradient(self, rows: Rows, targets: Targets, out: Mapping[str, Singles]) -> None:
        """Write the gradient of the cross-entropy of names and verdicts to `out`."""
        layers, starts = self.layers, rows.groups.starts
        names, verdicts, (first, first_pooled, second, second_pooled, whole) = self(rows)
        weights = targets.names @ np.ones((names.shape[1], 1), np.float32)
        grad = back(softmax(names) * weights - targets.names, second, layers["names"], out["names"])
        error = VERDICT_WEIGHT * (sigmoid(verdicts) - targets.verdicts)
        above = back(error, whole, layers["verdicts"], out["verdicts"])
        above = back(above * (whole > 0), second_pooled, layers["whole"], out["whole"])
        unpool(second, starts, rows.shares, second_pooled, above, grad)
        summed = np.zeros((len(whole), grad.shape[1]), np.float32)
        add_up(grad, starts, summed)
        above = back(summed, first_pooled, layers["shared"], out["shared"])
        np.matmul(first.T, grad, out=out["second"])
        grad = grad @ layers["second"].T
        unpool(first, starts, rows.shares, first_pooled, above, grad)
        write_gradient(grad, rows.features, out["first"])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return quantised(self.layers)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], names: int, verdicts: int) -> Self:
        return cls(dequantised(arrays, layer_shapes(len(arrays["second"]), names, verdicts)))


class Schedule(NamedTuple):
    """How a round of examples is learned."""

    epochs: int
    batch: int  # About this many rows make one step.
    rate: float  # The learning rate at the start. It falls linearly to zero over all rounds.
    decay: float  # Weight decay, per unit of learning rate.
    noise: float  # Added to every feature, in standard deviations.


class Trainer:
    """Fits a network with Adam, over `rounds` calls of `fit`.

    Features are standardised by their mean and spread in the first call.
    """

    def __init__(
        self,
        shapes: Mapping[str, tuple[int, int]],
        schedule: Schedule,
        rounds: int,
        rng: np.random.Generator,
        start: Network | None = None,
    ) -> None:
        """`start` is a pretrained network to begin from. Its only name becomes this network's last."""
        self.schedule, self.rounds, self.done, self.is_warm = schedule, rounds, 0, start is not None
        self.centre, self.gain = np.zeros(CONTEXT, np.float32), np.ones(CONTEXT, np.float32)
        count = sum(rows * columns for rows, columns in shapes.values())
        self.weights, self.grad = rng.standard_normal(count, np.float32), np.zeros(count, np.float32)
        self.moments = np.zeros((2, count), np.float32)
        self.rng = rng
        self.layers, self.grads = layer_views(self.weights, shapes), layer_views(self.grad, shapes)
        for key, matrix in self.layers.items():
            matrix *= (0.3 if key == "shared" else 0.7) / len(matrix) ** 0.5
            if start:
                matrix[:, -start.layers[key].shape[1] :] = start.layers[key]

    def fit(self, rows: Rows, targets: Targets) -> None:
        """Learn a round of examples. The rows' features are overwritten."""
        epochs, batch, first_rate, decay, noise = self.schedule
        if not self.done:
            sample = rows.features[:: len(rows.features) // 2000 + 1]
            self.centre, self.gain = sample.mean(0), 1 / (sample.std(0) + 0.1)
            if self.is_warm:
                # Fold the standardisation into the first layer, so that its outputs stay as they were.
                first = self.layers["first"]
                first[-1] += self.centre @ first[:-1]
                first[:-1] /= self.gain[:, None]
        rows.features[:] -= self.centre
        rows.features[:] *= self.gain
        network = Network(self.layers)
        # Rows of noise are drawn once and reused, which is quicker than fresh noise at every step.
        static = noise * self.rng.standard_normal((509, CONTEXT), np.float32)
        order = np.concatenate([self.rng.permutation(len(targets.verdicts)) for _ in range(epochs)])
        steps = min(-(-epochs * len(rows.features) // batch), len(order))
        entries, starts = rows.groups.entries(order), offsets(rows.groups.counts[order])
        for step in range(steps):
            low, high = step * len(order) // steps, (step + 1) * len(order) // steps
            chosen = entries[starts[low] : starts[high]]
            groups = rows.groups._replace(starts=starts[low : high + 1] - starts[low], members=chosen)
            some = Rows(groups, rows.features.take(chosen, axis=0), rows.shares[chosen])
            some.features[:] += static[self.rng.integers(len(static), size=len(chosen))]
            wanted = Targets(targets.names.take(chosen, axis=0), targets.verdicts[order[low:high]])
            network.gradient(some, wanted, self.grads)
            rate = first_rate * (1 - (self.done + step / steps) / self.rounds)
            adam(self.weights, self.grad, self.moments, rate, 1 - rate * decay)
        self.done += 1

    def network(self) -> Network:
        """The network so far, with the standardisation folded in, so that it takes raw features."""
        layers = {key: matrix.copy() for key, matrix in self.layers.items()}
        layers["first"][:-1] *= self.gain[:, None]
        layers["first"][-1] -= self.centre @ layers["first"][:-1]
        return Network(layers)


def _pooled(activations: Singles, rows: Rows) -> Singles:
    pooled = np.zeros((len(rows.groups.starts) - 1, 2 * activations.shape[1]), np.float32)
    pool(activations, rows.groups.starts, rows.shares, pooled)
    return pooled
