"""Fits the score's network. Each weight keeps the sign of its cue, so better evidence never scores less."""

import numpy as np
from numpy.typing import NDArray

from sketchdet_native.backends.structs import ScoreWeights
from sketchdet_native.detect.exact.settings import CUES

NETWORKS = 4  # The networks whose log odds are averaged, since each depends on its random start.
UNITS = 12  # The hidden units of each network.
STEPS = 1500  # Of Adam, each over all the examples.
LEARNING_RATE = 0.03
DECAY = 5e-6  # The weight decay, for standardised cues.
SIGNS = np.array(list(CUES.values()), np.float32)
Numbers = NDArray[np.float32]


def log_odds(weights: ScoreWeights, cues: Numbers) -> Numbers:
    sums = cues @ weights.hidden.T + weights.hidden_biases
    return sums / (1 + np.abs(sums)) @ weights.output + weights.bias


def starting_weights() -> ScoreWeights:
    """For the first search: the chance rises with the edges that are seen, and falls with the clutter."""
    used = {"visible": 1, "seen_fine": 0.5, "seen_coarse": 1, "clutter_coarse": -0.5}
    hidden = np.array([[used.get(name, 0) for name in CUES]], np.float32)
    return ScoreWeights(hidden, np.float32([-1.9]), np.float32([15]), 0.0)


def fit_score(cues: Numbers, is_right: NDArray[np.bool_], importance: Numbers, seed: int) -> ScoreWeights:
    """Fits several networks, and gives their mean as one wider network."""
    networks = [_fit_network(cues, is_right, importance, [seed, number]) for number in range(NETWORKS)]
    hidden, biases, output, bias = zip(*networks, strict=True)
    return ScoreWeights(
        np.vstack(hidden), np.hstack(biases), np.hstack(output) / NETWORKS, float(np.mean(bias))
    )


def _fit_network(
    cues: Numbers, is_right: NDArray[np.bool_], importance: Numbers, seed: list[int]
) -> ScoreWeights:
    """Minimises the weighted cross-entropy by Adam. After each step, a weight of the wrong sign is
    set to 0.
    """
    rng, importance = np.random.default_rng(seed), (importance / importance.sum()).astype(np.float32)
    mean, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-3
    inputs = (cues - mean) / spread
    hidden = rng.normal(0, 0.15, (UNITS, len(SIGNS)))
    values = [
        np.where(SIGNS, np.abs(hidden) * SIGNS, hidden),
        rng.normal(-1, 1, UNITS),
        np.ones(UNITS),
        np.zeros(1),
    ]
    values = [value.astype(np.float32) for value in values]
    momenta, energies = ([0 * value for value in values] for _ in range(2))
    for step in range(1, STEPS + 1):
        hidden, biases, output, bias = values
        sums = inputs @ hidden.T + biases
        damping = 1 / (1 + np.abs(sums))
        errors = importance * (1 / (1 + np.exp(-((sums * damping) @ output + bias))) - is_right)
        back = errors[:, None] * output * damping**2
        gradients = [
            back.T @ inputs + 10 * DECAY * hidden,
            back.sum(axis=0),
            errors @ (sums * damping) + DECAY * output,
            errors.sum(keepdims=True),
        ]
        for value, gradient, momentum, energy in zip(values, gradients, momenta, energies, strict=True):
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient**2 - energy)
            value -= (
                LEARNING_RATE * (1 - step / STEPS) * momentum / (np.sqrt(energy / (1 - 0.99**step)) + 1e-8)
            )
        hidden[hidden * SIGNS < 0], output[output < 0] = 0, 0
    hidden, biases, output, bias = values
    return ScoreWeights(hidden / spread, biases - hidden @ (mean / spread), output, float(bias[0]))
