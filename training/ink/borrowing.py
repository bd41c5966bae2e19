"""Replaces generated strokes by similar real ones, so that a network cannot tell the two by their style."""

import numpy as np

from sketchdet_native.ink.strokes import arc_lengths

SAMPLES = 16  # The points at which two strokes are compared.
CANDIDATES_PER_DRAWING = 1500  # The real strokes that are tried.
# The share of a stroke's variance that the real one may leave unexplained, once it is turned and scaled.
MAX_MISFIT_SHARE = 0.02


def _along(path):
    """The share of the path's length up to each point."""
    along = arc_lengths(path)
    return along / (along[-1] or 1)


def _samples(path):
    return np.interp(np.linspace(0, 1, SAMPLES), _along(path), path)


class RealStrokes:
    """A store of real strokes, as complex points, each centred and scaled for comparison."""

    def __init__(self, strokes, rng):
        paths = [stroke @ (1, 1j) for stroke in strokes if np.ptp(stroke, axis=0).any()]
        paths = [paths[n][:: rng.choice([1, -1])] for n in rng.permutation(len(paths))]
        samples = np.array([_samples(path) for path in paths])
        centres = samples.mean(1, keepdims=True)
        norms = np.linalg.norm(samples - centres, axis=1, keepdims=True)
        self.conjugates = ((samples - centres) / norms).conj().astype(np.complex64)
        self.paths = [
            (path - centre) / norm for path, centre, norm in zip(paths, centres, norms, strict=True)
        ]

    def redrawn(self, strokes, rng):
        """The strokes, each replaced by a real one of its shape if there is one, with the same ends."""
        paths = [stroke @ (1, 1j) for stroke in strokes]
        samples = np.array([_samples(path) for path in paths])
        centres = samples.mean(1)
        samples -= centres[:, None]
        first = rng.integers(max(len(self.paths) - CANDIDATES_PER_DRAWING, 1))
        factors = samples.astype(np.complex64) @ self.conjugates[first : first + CANDIDATES_PER_DRAWING].T
        fits = np.abs(factors) ** 2 / ((np.abs(samples) ** 2).sum(1, keepdims=True) + 1e-12)
        # Without the noise, every straight stroke would pick the same real one: the straightest.
        for n, best in enumerate((fits + rng.uniform(0, MAX_MISFIT_SHARE / 2, fits.shape[1])).argmax(1)):
            if fits[n, best] > 1 - MAX_MISFIT_SHARE:
                path = centres[n] + factors[n, best] * self.paths[first + best]
                paths[n] = path + np.interp(_along(path), [0, 1], paths[n][[0, -1]] - path[[0, -1]])
        return [np.column_stack([path.real, path.imag]) for path in paths]
