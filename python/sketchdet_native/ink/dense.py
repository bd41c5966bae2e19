"""Dense layers and activations in NumPy, for all the ink networks. A matrix's last row is its bias."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .loops.layers import rectify
from .strokes import Singles


def affine(inputs: Singles, layer: Singles) -> Singles:
    outputs: Singles = inputs @ layer[:-1]
    outputs += layer[-1]
    return outputs


def rectified(inputs: Singles, layer: Singles, out: Singles | None = None) -> Singles:
    """`affine`, with what is negative set to zero."""
    outputs: Singles = np.matmul(inputs, layer[:-1], out=out)
    rectify(outputs, np.array([0, len(outputs)], np.intp), layer[-1:])
    return outputs


def back(slope: Singles, inputs: Singles, layer: Singles, out: Singles) -> Singles:
    """Write the gradient of an affine layer to `out`, and return that of its inputs."""
    write_gradient(slope, inputs, out)
    return slope @ layer[:-1].T


def write_gradient(slope: Singles, inputs: Singles, out: Singles) -> None:
    np.matmul(inputs.T, slope, out=out[:-1])
    out[-1] = np.ones(len(slope), np.float32) @ slope


def softmax(logits: Singles) -> Singles:
    """Over the last axis. The floor keeps subnormal numbers, which are slow, out of later products."""
    # NumPy reduces across long rows much faster than along short ones.
    columns = logits.reshape(-1, logits.shape[-1]).T.copy()
    powers = np.exp(np.maximum(columns - columns.max(0), -20))
    shares: Singles = (powers / powers.sum(0)).T.reshape(logits.shape)
    return shares


def sigmoid(logits: Singles) -> Singles:
    chances: Singles = 1 / (1 + np.exp(-np.maximum(logits, -30)))
    return chances


def quantised(layers: Mapping[str, Singles]) -> dict[str, NDArray[Any]]:
    """Each matrix as bytes, with a scale per row."""
    arrays: dict[str, NDArray[Any]] = {}
    for key, matrix in layers.items():
        scales = (np.abs(matrix).max(1, keepdims=True, initial=1e-6) / 127).astype(np.float32)
        arrays[key], arrays[f"{key}.scales"] = np.rint(matrix / scales).astype(np.int8), scales
    return arrays


def dequantised(
    arrays: Mapping[str, NDArray[Any]], shapes: Mapping[str, tuple[int, int]]
) -> dict[str, Singles]:
    layers = {}
    for key, shape in shapes.items():
        layers[key] = np.ascontiguousarray(arrays[key] * arrays[f"{key}.scales"], np.float32)
        if layers[key].shape != shape or not np.isfinite(layers[key]).all():
            raise ValueError(f"the layer {key} is not {shape} finite numbers")
    return layers
