"""From a crop, a box, a mask or a picture file to a sketch's contours and its example."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...errors import InputError
from ...io.photo import read_photo
from ..contour import Contour
from ..polyline import Flags, bounds
from ..raster import SUBCELL_BITS, Raster, borders, fixed_point, rim_of, square, surroundings
from ..reading.picture import picture_contours
from .chains import edge_contours
from .close_up import clipped_box, close_up, frame_of, oval_in
from .contours import SMALLEST_OBJECT_PX, example_contours
from .edges import Edges, finest_edges, stable_edges
from .example import Example
from .foreground import checked_box, mask_from_box

BOX_MARGIN_PX = 2  # Cut out around a box, so that an edge along the box has pixels on both sides.
FAINTEST_OBJECT = 6  # In grey levels. A box with this much contrast shows something, even without an edge.
MASK_MARGIN = 0.08  # Cut out around a mask, as a share of its diagonal, so that coarse levels see both sides.
LEAST_OBJECT_EDGE_SHARE = 0.7  # A box is taken to be around an object that holds this share of its edges.
LEAST_DRAWN_SHARE = 0.85  # A picture is a drawing if this share of its edges lies along its contours...
DRAWN_DISTANCE = 0.03  # ...within this share of the diagonal.
TONE_SPREAD = 0.08  # How far a pixel may stray from a flat tone, as a share of the picture's contrast.
LEAST_INNER_EDGES = 0.3  # A cut-out is matched on its inner edges if they exceed this share of its perimeter.
PLAIN_RIM = 0.7  # A crop shows a lone object if this share of its border has one tone.
LINES_RATIO = 1.5  # Edge length over contour length, above which a drawing is lines (2), not filled (1).
RENDERED_PEN_PX = 11  # In a rendered SVG, ink within a band this wide along a contour is that contour's.
RENDERED_PX = 512  # The longer side at which an SVG is rendered.
# In a silhouette, at most this share of the pixels away from edges has a third tone.
MOST_OFF_TONE_SHARE = 0.05
RENDERED_INK_GREY = 200  # In a rendered SVG, a pixel below this grey level is ink.
LEAST_MISSED_INK = 0.001  # The rendering is kept if the contours miss ink on this share of its pixels.

ContoursAndExample = tuple[list[Contour], Example]


def _edges_of(example: Example, name: str) -> tuple[Edges, list[Contour]]:
    edges = finest_edges(example)
    contours = edge_contours(edges)
    if not contours:
        raise InputError(f"{name}: has no edges to match; it is blank, blurred or ignored all over")
    return edges, [Contour(contour.points + example.corner, contour.closed) for contour in contours]


def _cut(photo: Raster, window: tuple[slice, slice], mask: Flags | None, ignore: Flags | None) -> Example:
    mask, ignore = (None if flags is None else flags[window] for flags in (mask, ignore))
    return Example(photo[window], (float(window[1].start), float(window[0].start)), 1.0, mask, ignore)


def _share_within(edges: Edges, region: Raster) -> float:
    x, y = edges.places.astype(int).clip(0, np.subtract(region.shape[::-1], 1)).T
    return float(np.average(region[y, x] > 0, weights=edges.weights))


def without_transparent(pixels: Raster, name: str) -> tuple[Raster, Flags | None]:
    """The colours of a picture, and its transparent area as a mask to ignore.

    A cut-out with few inner edges is known by its outline instead. It is laid on a plain background, and
    nothing is ignored.
    """
    if pixels.ndim == 3 and pixels.shape[2] == 4 and (opaque := pixels[..., 3] > 127).any():
        colours = np.where(
            opaque[..., None], pixels[..., :3], pixels[opaque, :3].mean(axis=0).astype(np.uint8)
        )
        inner = stable_edges(Example(colours, ignore=~opaque), most_levels=2)[0][0].stable
        if inner.weights.sum() > LEAST_INNER_EDGES * sum(
            cv2.arcLength(border, True) for border in borders(opaque)
        ):
            return colours, ~opaque
    return read_photo(pixels, name=name), None


def origin_of(example: Example) -> tuple[float, float] | None:
    """The sketch's origin: the middle of a crop, or None for the middle of a lone object's contours."""
    if example.kind != "crop":
        return None
    grey = example.pixels if example.pixels.ndim == 2 else example.pixels.mean(axis=2)
    rim = rim_of(grey)
    if (
        np.mean(np.abs(rim - np.median(rim)) <= TONE_SPREAD * np.ptp(grey)) > PLAIN_RIM
        and example.ignore is None
    ):
        return None
    return example.corner[0] + grey.shape[1] / 2, example.corner[1] + grey.shape[0] / 2


def from_crop(photo: Raster, ignore: Flags | None, name: str) -> ContoursAndExample:
    if min(photo.shape[:2]) < SMALLEST_OBJECT_PX // 2 or max(photo.shape[:2]) < SMALLEST_OBJECT_PX:
        raise InputError(f"{name}: is too small to teach from, at {photo.shape[1]}x{photo.shape[0]} pixels")
    example = Example(photo, ignore=ignore)
    return _edges_of(example, name)[1], example


def _boxed(photo: Raster, box: Sequence[float], ignore: Flags | None) -> tuple[Example, tuple[slice, slice]]:
    inside = clipped_box(box, photo.shape)
    x0, y0, x1, y1 = map(round, inside)
    window = surroundings((x0, y0, x1 - x0, y1 - y0), BOX_MARGIN_PX)
    around = close_up(photo, frame_of(inside))
    return replace(_cut(photo, window, None, ignore), box=inside, surroundings=around), window


def from_plain_box(photo: Raster, box: Sequence[float], ignore: Flags | None = None) -> ContoursAndExample:
    """For an object that is matched by appearance alone. Its contour is the ellipse inscribed in the box."""
    example, _ = _boxed(photo, box, ignore)
    return [Contour(oval_in(clipped_box(box, photo.shape)), True)], example


def from_box(photo: Raster, box: Sequence[float], ignore: Flags | None, name: str) -> ContoursAndExample:
    """If one object stands out in the box, the contours are its outline. Otherwise they are all the edges."""
    whole_box = checked_box(box, photo.shape)
    example, window = _boxed(photo, box, ignore)
    try:
        edges, contours = _edges_of(example, name)
    except InputError:
        shown = example.pixels if example.ignore is None else example.pixels[~example.ignore]
        if not shown.size or np.ptp(shown.reshape(-1, *photo.shape[2:]), axis=0).max() < FAINTEST_OBJECT:
            raise
        return from_plain_box(photo, box, ignore)
    mask = mask_from_box(photo, whole_box)
    if (
        mask is None
        or _share_within(edges, cv2.dilate(mask[window].view(np.uint8), square(7))) < LEAST_OBJECT_EDGE_SHARE
    ):
        return contours, example
    try:
        return example_contours(photo, mask, name), replace(example, kind="object")
    except InputError:
        return contours, example


def from_mask(photo: Raster, mask: Flags, ignore: Flags | None, name: str) -> ContoursAndExample:
    contours = example_contours(photo, mask, name)
    rectangle = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    window = surroundings(rectangle, math.ceil(MASK_MARGIN * math.hypot(*rectangle[2:])) + BOX_MARGIN_PX)
    example = _cut(photo, window, mask, ignore)
    # Where the photo shows no edges, the mask stands for a silhouette.
    if not len(finest_edges(example).places):
        example = replace(_cut(mask * np.uint8(255), window, None, None), kind="silhouette")
        return contours, example
    return contours, replace(example, kind="object")


def _has_two_tones(photo: Raster) -> bool:
    grey = photo if photo.ndim == 2 else photo.mean(axis=2).astype(np.uint8)
    light = grey > cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]
    if light.all() or not light.any():
        return True
    low, high = float(np.median(grey[~light])), float(np.median(grey[light]))
    flat = cv2.morphologyEx(light.view(np.uint8), cv2.MORPH_GRADIENT, square(5)) == 0
    return bool(
        (np.abs(grey - np.where(light, high, low))[flat] > TONE_SPREAD * (high - low)).sum()
        < MOST_OFF_TONE_SHARE * flat.sum()
    )


def from_any_picture(pixels: Raster, name: str) -> ContoursAndExample:
    """Reads a picture as a crop. A clean drawing also gets the contours that `Sketch.from_picture` gives."""
    photo, transparent = without_transparent(pixels, name)
    example = Example(photo, ignore=transparent)
    edges, contours = _edges_of(example, name)
    if transparent is not None:
        return contours, example
    try:
        drawn = picture_contours(pixels, name, None)
    except InputError:
        return contours, example
    low, high = bounds([contour.points for contour in drawn])
    beside, width = (
        np.zeros(photo.shape[:2], np.uint8),
        2 * round(DRAWN_DISTANCE * math.hypot(*(high - low))) + 3,
    )
    cv2.polylines(
        beside,
        fixed_point([contour.path - 0.5 for contour in drawn]),
        False,
        1,
        min(width, 255),
        shift=SUBCELL_BITS,
    )
    if _share_within(edges, beside) < LEAST_DRAWN_SHARE:
        return contours, example
    is_lines = sum(contour.length for contour in contours) > LINES_RATIO * sum(
        contour.length for contour in drawn
    )
    if not (is_lines or _has_two_tones(photo)):
        return contours, example
    return drawn, replace(example, kind="lines" if is_lines else "silhouette")


def rendered_fills(path: str | os.PathLike[str], contours: Sequence[Contour]) -> Example | None:
    """An SVG rendered as an example, if its contours miss some of it: fills, wide strokes or merged lines."""
    from ...io.vector.svg import render_svg

    grey, matrix = render_svg(path, RENDERED_PX)
    away = np.ones(grey.shape, np.uint8)
    paths = fixed_point([contour.path @ matrix[:, :2].T + matrix[:, 2] for contour in contours])
    cv2.polylines(away, paths, False, 0, RENDERED_PEN_PX, shift=SUBCELL_BITS)
    if np.count_nonzero(away & (grey < RENDERED_INK_GREY)) < LEAST_MISSED_INK * grey.size:
        return None
    unit = 1 / float(matrix[0, 0])
    x, y = ((-0.5 - matrix[:, 2]) * unit).tolist()
    return Example(grey, (x, y), unit, kind="rendered")
