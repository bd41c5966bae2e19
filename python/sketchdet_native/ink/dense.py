"""Dense layers and activations in NumPy, for all the ink networks.

A layer is one matrix, whose last row is its bias. `grad` is the gradient of the loss by a layer's outputs.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .loops.layers import rectify
from .strokes import Singles, offsets


def affine(inputs: Singles, layer: Singles) -> Singles:
    outputs: Singles = inputs @ layer[:-1]
    outputs += layer[-1]
    return outputs


def rectified(inputs: Singles, layer: Singles, out: Singles | None = None) -> Singles:
    """`affine` followed by a ReLU."""
    outputs: Singles = np.matmul(inputs, layer[:-1], out=out)
    rectify(outputs, np.array([0, len(outputs)], np.intp), layer[-1:])
    return outputs


def back(grad: Singles, inputs: Singles, layer: Singles, out: Singles) -> Singles:
    """Back-propagate through an affine layer: write its gradient to `out`, and return that of its inputs."""
    write_gradient(grad, inputs, out)
    return grad @ layer[:-1].T


def write_gradient(grad: Singles, inputs: Singles, out: Singles) -> None:
    np.matmul(inputs.T, grad, out=out[:-1])
    out[-1] = np.ones(len(grad), np.float32) @ grad


def softmax(logits: Singles) -> Singles:
    """Over the last axis. Very small terms are raised, since subnormal floats would slow later products."""
    # NumPy reduces across long rows much faster than along short ones.
    columns = logits.reshape(-1, logits.shape[-1]).T.copy()
    powers = np.exp(np.maximum(columns - columns.max(0), -20))
    shares: Singles = (powers / powers.sum(0)).T.reshape(logits.shape)
    return shares


def sigmoid(logits: Singles) -> Singles:
    probabilities: Singles = 1 / (1 + np.exp(-np.maximum(logits, -30)))
    return probabilities


def layer_views(flat: Singles, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Singles]:
    """Matrices of these shapes that share the memory of `flat`, so that one optimiser step updates all."""
    edges = offsets([math.prod(shape) for shape in shapes.values()])
    return {key: flat[edges[n] : edges[n + 1]].reshape(shapes[key]) for n, key in enumerate(shapes)}


def quantised(layers: Mapping[str, Singles]) -> dict[str, NDArray[Any]]:
    """Each matrix as int8, with a scale for each row, as saved files hold it."""
    arrays: dict[str, NDArray[Any]] = {}
    for key, matrix in layers.items():
        scales = (np.abs(matrix).max(1, keepdims=True, initial=1e-6) / 127).astype(np.float32)
        arrays[key], arrays[f"{key}.scales"] = np.rint(matrix / scales).astype(np.int8), scales
    return arrays


def dequantised(
    arrays: Mapping[str, NDArray[Any]], shapes: Mapping[str, tuple[int, int]]
) -> dict[str, Singles]:
    """The inverse of `quantised`. Raises `ValueError` unless the layers have these shapes, and are finite."""
    layers = {}
    for key, shape in shapes.items():
        layers[key] = np.ascontiguousarray(arrays[key] * arrays[f"{key}.scales"], np.float32)
        if layers[key].shape != shape or not np.isfinite(layers[key]).all():
            raise ValueError(f"the layer {key} is not {shape} finite numbers")
    return layers
