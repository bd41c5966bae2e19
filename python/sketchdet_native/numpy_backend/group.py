"""Links two edgels if each is the other's best neighbour. Drops the contours that are nowhere strong."""

import numpy as np

from ..backends.tuning import ContourOptions
from .geometry import Array, cross, dot, norm2, single
from .ragged import means
from .thin import Edgels


def _links(edgels: Edgels, pixel: Array, height: int, width: int, options: ContourOptions) -> Array:
    """The neighbour behind and ahead that continues each edgel most smoothly, if that is mutual, or -1."""
    indices = np.arange(len(pixel))
    at_pixel = np.full(height * width, -1)
    at_pixel[pixel] = indices
    steps = np.array([-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1])
    neighbours = at_pixel[pixel[:, None] + steps]
    edgel, slot = np.nonzero(neighbours >= 0)
    other = neighbours[edgel, slot]
    step, normal, next_normal = (
        edgels.at[other] - edgels.at[edgel],
        edgels.normal[edgel],
        edgels.normal[other],
    )
    costs = np.full((len(pixel), 2, len(steps)), np.inf, np.float32)
    costs[edgel, (cross(normal, step) > 0).astype(int), slot] = (
        0.5 * (np.abs(dot(step, normal)) + np.abs(dot(step, next_normal)))
        + np.abs(cross(normal, next_normal))
        + options.link_length_cost * norm2(step)
    )
    wishes = np.where(
        costs.min(axis=2) < options.max_link_cost, neighbours[indices[:, None], costs.argmin(axis=2)], -1
    )
    return np.where((wishes[wishes] == indices[:, None, None]).any(axis=2), wishes, -1)


def _chains(links: list[list[int]]) -> list[list[int]]:
    """Each chain is walked both ways from its first edgel in raster order."""
    visited, chains = bytearray(len(links)), []
    for start, ways in enumerate(links):
        if visited[start]:
            continue
        visited[start], chain = True, [start]
        for at in ways:
            chain.reverse()
            previous = start
            while at >= 0 and not visited[at]:
                visited[at] = True
                chain.append(at)
                behind, ahead = links[at]
                previous, at = at, ahead if behind == previous else behind
        chains.append(chain)
    return chains


def group(
    edgels: Edgels, pixel: Array, height: int, width: int, options: ContourOptions
) -> tuple[Edgels, Array]:
    """The edgels contour by contour, and the length of each contour."""
    strong = (edgels.strength >= options.high_threshold).tolist()
    chains = _chains(_links(edgels, pixel, height, width, options).tolist())
    chains = [chain for chain in chains if len(chain) >= 3 and any(strong[k] for k in chain)]
    order = np.array([k for chain in chains for k in chain], int)
    lengths = np.array([len(chain) for chain in chains], int)
    kept = Edgels(*(values[order] for values in edgels))
    salience = single(lengths) / single(lengths + options.half_salient_edgels)
    mean = means(kept.strength, lengths).repeat(lengths)
    strength = np.sqrt(kept.strength + options.shared_strength * (mean - kept.strength)) * salience.repeat(
        lengths
    )
    return kept._replace(strength=strength), lengths
