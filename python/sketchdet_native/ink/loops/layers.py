"""The steps of a network that are not matrix products: pooling, messages along links, and Adam."""

import math
from typing import Any

from numpy.typing import NDArray


def pool(rows: NDArray[Any], starts: NDArray[Any], shares: NDArray[Any], out: NDArray[Any]) -> None:
    """Pool each group's rows, which are not negative, into `out[g]`, which must hold zeros.

    The first half of `out[g]` gets their mean, weighted by `shares`, and the second half their maximum.
    """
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
    pooled_grad: NDArray[Any],
    grad: NDArray[Any],
) -> None:
    """Back-propagate through `pool`, adding to `grad`, and then through the ReLU that made `rows`."""
    width = rows.shape[1]
    zero = 0.0
    for group in range(pooled.shape[0]):
        for row in range(starts[group], starts[group + 1]):
            share = shares[row]
            for k in range(width):
                value, peak_grad = rows[row, k], pooled_grad[group, width + k]
                total = grad[row, k] + share * pooled_grad[group, k]
                total += peak_grad if value >= pooled[group, width + k] else zero
                grad[row, k] = total if value > zero else zero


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
    """One step of message passing over all links, in place.

    The message on the link from stroke i to its neighbour j gains `ends[j, 0]` and `ends[i, 1]`, and goes
    through a ReLU. It is then added to the link's state in `links`.
    """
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


def adam(weights: NDArray[Any], grad: NDArray[Any], moments: NDArray[Any], rate: float, keep: float) -> None:
    """One step of Adam (Kingma and Ba, 2015). The weights are first multiplied by `keep`, as weight decay."""
    mean_rate = 0.15  # Adam's 1 - beta1.
    square_rate = 0.02  # Adam's 1 - beta2.
    tiny = 1e-12
    for k in range(weights.shape[0]):
        # `tiny` prevents a division by zero, and keeps the moments from becoming subnormal, which is slow.
        mean = moments[0, k] + mean_rate * (grad[k] - moments[0, k] + tiny)
        square = moments[1, k] + square_rate * (grad[k] * grad[k] - moments[1, k] + tiny)
        moments[0, k], moments[1, k] = mean, square
        spread = math.sqrt(square)
        weights[k] = keep * weights[k] - rate * mean / spread
