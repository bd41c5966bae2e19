"""The steps of a network that are not matrix products: pooling, messages along links, and Adam."""

import math
from typing import Any

from numpy.typing import NDArray


def pool(rows: NDArray[Any], starts: NDArray[Any], shares: NDArray[Any], out: NDArray[Any]) -> None:
    """Add to a zeroed `out[g]` the mean of group g's non-negative rows under `shares`, then their maximum."""
    width = rows.shape[1]
    for group in range(out.shape[0]):
        for row in range(starts[group], starts[group + 1]):
            share = shares[row]
            for k in range(width):
                out[group, k] += share * rows[row, k]
            for k in range(width):
                out[group, width + k] = max(out[group, width + k], rows[row, k])


def unpool(
    rows: NDArray[Any],
    starts: NDArray[Any],
    shares: NDArray[Any],
    pooled: NDArray[Any],
    pooled_slope: NDArray[Any],
    slope: NDArray[Any],
) -> None:
    """Add the gradient that comes through `pool` to `slope`, and pass the sum back through the rectifier."""
    width = rows.shape[1]
    zero = 0.0
    for group in range(pooled.shape[0]):
        for row in range(starts[group], starts[group + 1]):
            share = shares[row]
            for k in range(width):
                value, peak_slope = rows[row, k], pooled_slope[group, width + k]
                total = slope[row, k] + share * pooled_slope[group, k]
                total += peak_slope if value >= pooled[group, width + k] else zero
                slope[row, k] = total if value > zero else zero


def rectify(rows: NDArray[Any], starts: NDArray[Any], offsets: NDArray[Any]) -> None:
    """Add `offsets[g]` to the rows of group g, and set what is negative to zero."""
    zero = 0.0
    for group in range(offsets.shape[0]):
        for row in range(starts[group], starts[group + 1]):
            for k in range(rows.shape[1]):
                rows[row, k] = max(rows[row, k] + offsets[group, k], zero)


def add_up(rows: NDArray[Any], starts: NDArray[Any], out: NDArray[Any]) -> None:
    """Add the rows of group g to `out[g]`."""
    for group in range(out.shape[0]):
        for row in range(starts[group], starts[group + 1]):
            for k in range(rows.shape[1]):
                out[group, k] += rows[row, k]


def send(ends: NDArray[Any], neighbours: NDArray[Any], links: NDArray[Any], messages: NDArray[Any]) -> None:
    """Add to each link's message what its neighbour sends and its own stroke's term, which are rows 0 and 1
    of their `ends`. Then rectify the message, and add it to the link's state."""
    zero = 0.0
    for i in range(messages.shape[0]):
        for k in range(messages.shape[1]):
            j = neighbours[i, k]
            for c in range(messages.shape[2]):
                message = max(messages[i, k, c] + ends[j, 0, c] + ends[i, 1, c], zero)
                messages[i, k, c] = message
                links[i, k, c] += message


def add_to_rows(rows: NDArray[Any], places: NDArray[Any], out: NDArray[Any]) -> None:
    """Add `rows[i]` to `out[places[i]]`."""
    for row in range(rows.shape[0]):
        place = places[row]
        for k in range(rows.shape[1]):
            out[place, k] += rows[row, k]


def adam(weights: NDArray[Any], slope: NDArray[Any], moments: NDArray[Any], rate: float, keep: float) -> None:
    """One step of Adam (Kingma and Ba, 2015), with the weights first shrunk to the share `keep`."""
    fast, slow, tiny = 0.15, 0.02, 1e-12
    for k in range(weights.shape[0]):
        # `tiny` also keeps the moments of an idle weight out of the slow subnormal range.
        mean = moments[0, k] + fast * (slope[k] - moments[0, k] + tiny)
        square = moments[1, k] + slow * (slope[k] * slope[k] - moments[1, k] + tiny)
        moments[0, k], moments[1, k] = mean, square
        spread = math.sqrt(square)
        weights[k] = keep * weights[k] - rate * mean / spread
