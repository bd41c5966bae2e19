"""Runs of different lengths, laid end to end in one array."""

import numpy as np

from .geometry import Array, single


def ranges(first: Array, lengths: Array) -> tuple[Array, Array]:
    """The numbers first[k] up to first[k] + lengths[k] for every k, and the k of each."""
    owner = np.arange(len(lengths)).repeat(lengths)
    return np.arange(len(owner)) + (first - lengths.cumsum() + lengths)[owner], owner


def means(values: Array, lengths: Array) -> Array:
    sums = np.zeros(len(lengths), np.float32)
    np.add.at(sums, np.arange(len(lengths)).repeat(lengths), values)
    return sums / single(lengths)
