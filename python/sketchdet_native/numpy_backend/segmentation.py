"""Moves a fit's outline onto its object's own colours. See cpp/cut/segmentation.h and raster.h."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..arrays import Bytes, Flags
from ..backends.constants import CUT_FARTHEST_CELLS, MAX_SIDE_PX
from ..backends.structs import Border, PatchFit
from ..backends.tuning import SegmentationOptions
from .affine_fit import fit_affine
from .checks import ANY, checked, checked_indices, checked_points, require
from .colour_cut import cut_by_colour
from .geometry import Points, apply, as_pairs, as_points, cross, dot, linear, norm2, single, unit, whole
from .polygon import row_crossings


def _is_exact(fit: PatchFit, options: SegmentationOptions) -> bool:
    if not fit.seen.any() or fit.seen.mean() < options.exact_seen_share:
        return False
    affine = fit_affine(fit.drawn, fit.traced, 0, single(fit.seen))
    tangents = unit(linear(affine, fit.drawn[fit.next] - fit.drawn))
    aside = np.abs(cross(tangents, fit.traced - apply(affine, fit.drawn)))
    return bool(aside[fit.seen].mean() < options.exact_error_cells)


def _filled(path: Points, height: int, width: int) -> Flags:
    rows, crossings, signs = row_crossings(path, height)
    changes = np.zeros((height, width + 1), int)
    np.add.at(changes, (rows, whole((crossings + 0.5).clip(0, width))), signs)
    return np.asarray(changes.cumsum(axis=1)[:, :-1] != 0)


def _borders(figure: Flags) -> Iterator[Points]:
    """The closed paths between figure and ground, as `borders_of` in cpp/cut/raster.h gives them.

    Cells and steps are complex numbers. A path goes along `step`, on the side of `cell` that faces `step *
    -1j`.
    """
    ones = {complex(x, y) for y, x in np.argwhere(figure).tolist()}
    unvisited = {cell for cell in ones if cell - 1j not in ones}
    for cell in sorted(unvisited, key=lambda top: (top.imag, top.real)):
        path, step = [], 1 + 0j
        while step != 1 or cell in unvisited:
            if step == 1:
                unvisited.remove(cell)
            path.append(cell + (1 + 1j - step * 1j) / 2)
            if cell + step - step * 1j in ones:
                cell, step = cell + step - step * 1j, step * -1j
            elif cell + step in ones:
                cell += step
            else:
                step *= 1j
        if path:
            yield np.array(path, np.complex64)


def _snapped(points: Points, shown: Flags, fit: PatchFit, reach: float) -> Border:
    wanted = fit.seen & fit.outer
    wanted &= wanted[fit.next]
    if not wanted.any():
        return Border(as_pairs(points), shown)
    starts, steps = fit.traced[wanted], (fit.traced[fit.next] - fit.traced)[wanted]
    feet = starts + steps * (dot(points[:, None] - starts, steps) / (norm2(steps) + 1e-9)).clip(0, 1)
    feet = feet[np.arange(len(points)), norm2(feet - points[:, None]).argmin(axis=1)]
    near = norm2(feet - points) < reach**2
    return Border(as_pairs(np.where(near, feet, points)), shown | near)


def _checked(fit: PatchFit) -> PatchFit:
    """The checked fit, with its points as complex numbers."""
    bodies = as_points(checked(fit.bodies, (ANY, ANY, 2), "bodies"))
    drawn = checked_points(fit.drawn, "drawn")
    require(bodies.size, "bodies: there is none")
    return PatchFit(
        bodies,
        drawn,
        checked_points(fit.traced, "traced", len(drawn)),
        checked_indices(fit.next, len(drawn), len(drawn), "next"),
        checked(fit.seen, drawn.shape, "seen", bool),
        checked(fit.outer, drawn.shape, "outer", bool),
    )


def segment_object(colours: Bytes, fit: PatchFit, options: SegmentationOptions, /) -> list[Border]:
    colours = checked(colours, (ANY, ANY, 3), "colours", np.uint8)
    require(colours.size and max(colours.shape) <= MAX_SIDE_PX, "a picture is empty or too large")
    fit = _checked(fit)
    if _is_exact(fit, options):
        return []
    covered, *others = (_filled(body, *colours.shape[:2]) for body in fit.bodies)
    inside, outside = (
        cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (covered, ~covered)
    )
    depth = np.subtract(inside, outside).clip(-CUT_FARTHEST_CELLS, CUT_FARTHEST_CELLS)
    figure = cut_by_colour(colours, depth, covered | ~np.any(others, axis=0), options.cut)
    ranges = np.asarray(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    contrasty = np.pad(ranges[1:-1, 1:-1].sum(axis=2) > options.least_contrast, (1, 2))
    borders = []
    for path in sorted(_borders(figure), key=len, reverse=True):
        if abs(cross(np.roll(path, 1), path).sum()) / 2 >= options.least_area_cells:
            points = (np.roll(path, 1) + path + np.roll(path, -1))[::2] * np.float32(1 / 3)
            shown = contrasty[whole(points.imag), whole(points.real)]
            borders.append(_snapped(points, shown, fit, options.snap_cells))
    return borders
