"""The learned weights that ship in the package. The scripts in training/ make them."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...backends import Kernels
from ...backends.handles import FigureNetwork, Network, Verifier
from ...backends.structs import VerifierTable

DATA = Path(__file__).parents[2] / "data"


def _layers(file: str, names: tuple[str, ...], table: str) -> tuple[Any, ...]:
    """Reads a network's file: for each of `names`, the list of its layers' arrays; and last the `table`."""
    with np.load(DATA / file) as data:
        rows = data[table]
        return *([data[f"{name}{k}"] for k in range(len(rows))] for name in names), rows


@cache
def boundary_network(kernels: Kernels) -> Network:
    return kernels.Network(*_layers("boundaries.npz", ("weights", "affine"), "layout"))


@cache
def figure_network(kernels: Kernels) -> FigureNetwork:
    levels, steps, biases, strides = _layers("figure.npz", ("weights", "steps", "biases"), "strides")
    return kernels.FigureNetwork(list(map(np.multiply, levels, steps)), biases, strides)


@cache
def verifier(kernels: Kernels) -> Verifier:
    with np.load(DATA / "verifier_flexible.npz") as data:
        return kernels.Verifier(VerifierTable(**data))
