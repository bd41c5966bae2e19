"""Fairing: takes the pixel grid's ripple out of a traced line, without shrinking it or rounding corners."""

import numpy as np

from ..polyline import Indices, Numbers, Points, cross, dot, gaussian, neighbours, norms, turning, unit

CORNER_TURN = np.radians(40)  # The least turn at a corner.
SIDE_POINTS = 8  # The line on each side of a corner is fitted to this many points.
SIDE_RIPPLE_PX = 0.3  # A side that strays further from its line (root mean square) is not straight.
LEAST_CORNER_SINE = 0.1  # Two sides whose angle has a smaller sine are too nearly parallel to cross reliably.


def fair(points: Points, closed: bool, sigma: float, corner_points: int, corner_depth_px: float) -> Points:
    """Smooths a line with a Gaussian of `sigma` points, and sharpens its corners.

    Pixels round a corner off. Where the rounding is less than `corner_depth_px` deep, the `corner_points`
    points on either side are replaced by the crossing of the two sides.
    """
    places, corners = _corners(points, closed, corner_points, corner_depth_px)
    points, kept = points.copy(), np.ones(len(points), dtype=bool)
    kept[(places[:, None] + np.arange(-corner_points, corner_points + 1)) % len(points)] = False
    points[places], kept[places] = corners, True
    pinned = np.zeros(len(points), dtype=bool)
    pinned[places] = True
    pinned[[0, -1]] |= not closed
    points, pinned = points[kept], pinned[kept]
    # Smoothing is written as a filter on the bends, so that those at corners can be left out of it.
    before, after = neighbours(points, 1, closed)
    at_corner = pinned | np.roll(pinned, 1) | np.roll(pinned, -1)
    bends = np.where(at_corner[:, None], 0, before + after - 2 * points)
    kernel = _bend_kernel(sigma)
    reach = len(kernel) // 2
    index = np.arange(-reach, len(points) + reach)
    padded = bends.take(index, 0, mode="wrap") if closed else bends.take(index, 0, mode="clip")
    moves = np.column_stack([np.convolve(values, kernel, "valid") for values in padded.T])
    return points + np.where(pinned[:, None], 0, moves)


def _bend_kernel(sigma: float) -> Numbers:
    """The filter that turns a line's second differences into the moves that smooth it.

    It equals smoothing with a Gaussian, and adding back the smoothed residue. That second pass cancels the
    inward pull that the first has on curves.
    """
    residue = -gaussian(sigma, int(3 * sigma + 1))
    residue[len(residue) // 2] += 1
    return -np.convolve(residue, residue).cumsum().cumsum()[:-2]


def _corners(
    points: Points, closed: bool, corner_points: int, corner_depth_px: float
) -> tuple[Indices, Points]:
    """Where two straight sides meet: the nearest point's index, and the crossing of the sides."""
    count, reach = len(points), corner_points + SIDE_POINTS
    if count <= 4 * reach:
        return np.empty(0, np.intp), np.empty((0, 2))
    turn = np.abs(turning(points, corner_points + 3, closed))
    places = np.flatnonzero(turn > CORNER_TURN)
    if not closed:
        places = places[(places >= reach) & (places < count - reach)]
    window = turn.take(places[:, None] + np.arange(-reach, reach + 1), mode="wrap")
    places = places[window.argmax(1) == reach]

    steps = np.arange(corner_points + 1, reach + 1)
    sides = points.take(places[:, None] + np.array([-steps, steps])[:, None], 0, mode="wrap")
    centres = sides.mean(2)
    spread = sides - centres[:, :, None]
    directions = unit((spread * (steps - steps.mean())[:, None]).sum(2))
    ripple = np.sqrt((cross(spread, directions[:, :, None]) ** 2).mean(2)).max(0)
    sine = cross(directions[0], directions[1])
    ahead = cross(centres[1] - centres[0], directions[1]) / np.where(
        np.abs(sine) > LEAST_CORNER_SINE, sine, np.inf
    )
    corners = centres[0] + directions[0] * ahead[:, None]
    near = points.take(places[:, None] + np.arange(-corner_points, corner_points + 1), 0, mode="wrap")
    # The sharper a corner, the more of it the pixels cut off; any deeper loss is a real fillet.
    half_sine = np.sqrt(np.maximum(1 - dot(directions[0], directions[1]), 0) / 2)
    lost = norms(near - corners[:, None]).min(1) * half_sine
    sharp = (ripple < SIDE_RIPPLE_PX) & (np.abs(sine) > LEAST_CORNER_SINE) & (lost < corner_depth_px)
    return places[sharp], corners[sharp]
