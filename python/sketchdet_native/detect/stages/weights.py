"""The learned weights that ship in the package. The scripts in training/ make them."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...backends import Kernels
from ...backends.structs import VerifierTable

DATA = Path(__file__).parents[2] / "data"


@cache
def boundary_network(kernels: Kernels) -> Any:
    with np.load(DATA / "boundaries.npz") as data:
        layout = data["layout"]
        weights, affines = (
            [data[f"{name}{k}"] for k in range(len(layout))] for name in ("weights", "affine")
        )
    return kernels.Network(weights, affines, layout)


@cache
def figure_network(kernels: Kernels) -> Any:
    with np.load(DATA / "figure.npz") as data:
        strides = data["strides"]
        weights, biases = (
            [data[f"{name}{k}"] for k in range(len(strides))] for name in ("weights", "biases")
        )
    return kernels.FigureNetwork(weights, biases, strides)


@cache
def verifier(kernels: Kernels, rigid: bool) -> Any:
    with np.load(DATA / f"verifier_{'rigid' if rigid else 'flexible'}.npz") as data:
        return kernels.Verifier(VerifierTable(**data))
