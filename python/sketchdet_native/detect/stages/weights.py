"""The learned weights that ship in the package. The scripts in training/ make them."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...backends import Kernels
from ...backends.structs import VerifierTable

DATA = Path(__file__).parents[2] / "data"


def _layers(file: str, own: tuple[str, ...], table: str) -> tuple[Any, ...]:
    """A list of each layer's array for each name in `own`, and the table that has a row for each layer."""
    with np.load(DATA / file) as data:
        rows = data[table]
        return *([data[f"{name}{k}"] for k in range(len(rows))] for name in own), rows


@cache
def boundary_network(kernels: Kernels) -> Any:
    return kernels.Network(*_layers("boundaries.npz", ("weights", "affine"), "layout"))


@cache
def figure_network(kernels: Kernels) -> Any:
    levels, steps, biases, strides = _layers("figure.npz", ("weights", "steps", "biases"), "strides")
    return kernels.FigureNetwork(list(map(np.multiply, levels, steps)), biases, strides)


@cache
def verifier(kernels: Kernels) -> Any:
    with np.load(DATA / "verifier_flexible.npz") as data:
        return kernels.Verifier(VerifierTable(**data))
