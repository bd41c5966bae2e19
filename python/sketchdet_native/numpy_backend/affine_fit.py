"""Weighted least-squares affine maps between point pairs, held towards a similarity."""

import numpy as np

from .geometry import IDENTITY, Array, Maps, Points, affine, dot, norm2, point, total


def _times(a: Points, b: Points) -> Points:
    return point(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def fit_affine(source: Points, target: Points, stiffness: float, weights: Array | None = None) -> Maps:
    """Fits one map to each run of pairs along the last axis. If no pair has weight, it is the identity.

    cpp/base/affine_fit.h explains the sums.
    """
    weights = np.ones(source.shape, np.float32) if weights is None else weights
    weighted, weight = source * weights, total(weights)
    some = weight > 0
    weight = np.where(some, weight, 1)
    summed = total(weighted)
    start, end = summed * (1 / weight), total(target * weights) * (1 / weight)
    anchor = 1e-5 * weight  # Keeps the identity where the points coincide.
    spread = np.maximum(total(dot(weighted, source)) - dot(summed, start), 0) + anchor
    shape = total(_times(weighted, source)) - _times(summed, start)
    along = total(_times(weighted.conj(), target)) - _times(summed.conj(), end) + anchor
    across = total(_times(weighted, target)) - _times(summed, end)
    skew = across - _times(shape, along) * (1 / spread)
    skew = skew * (1 / (spread * (1 + np.float32(stiffness)) - norm2(shape) / spread))
    rotor = (along - _times(shape.conj(), skew)) * (1 / spread)
    x_axis, y_axis = rotor + skew, 1j * (rotor - skew)
    maps = affine(x_axis, y_axis, end - (x_axis * start.real + y_axis * start.imag))
    return np.where(some[..., None, None], maps, IDENTITY)
