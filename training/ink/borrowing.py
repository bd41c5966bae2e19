"""Redraw generated strokes with real ones, so that a network cannot tell the two kinds by their hand."""

import numpy as np

SAMPLES = 16
COMPARED = 1500  # Real strokes that are tried for a drawing.
MOST_MISFIT = 0.02  # Of a stroke's variance, once the real one is turned and scaled to fit it.


def _along(path):
    """The share of the path's length up to each point."""
    along = np.append(0, np.abs(np.diff(path)).cumsum())
    return along / (along[-1] or 1)


def _samples(path):
    return np.interp(np.linspace(0, 1, SAMPLES), _along(path), path)


class RealStrokes:
    """Points are complex."""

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
        """Each stroke as the real one that is most like it, with the same ends, if there is one."""
        paths = [stroke @ (1, 1j) for stroke in strokes]
        samples = np.array([_samples(path) for path in paths])
        centres = samples.mean(1)
        samples -= centres[:, None]
        first = rng.integers(max(len(self.paths) - COMPARED, 1))
        factors = samples.astype(np.complex64) @ self.conjugates[first : first + COMPARED].T
        fits = np.abs(factors) ** 2 / ((np.abs(samples) ** 2).sum(1, keepdims=True) + 1e-12)
        # Without the noise, every line would become the straightest of all.
        for n, best in enumerate((fits + rng.uniform(0, MOST_MISFIT / 2, fits.shape[1])).argmax(1)):
            if fits[n, best] > 1 - MOST_MISFIT:
                path = centres[n] + factors[n, best] * self.paths[first + best]
                paths[n] = path + np.interp(_along(path), [0, 1], paths[n][[0, -1]] - path[[0, -1]])
        return [np.column_stack([path.real, path.imag]) for path in paths]
