"""The ways in which a sketch may look in a photo, each as a picture and that picture's edges."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends.structs import OBJECT, SURROUNDINGS, UNKNOWN
from ...sketch import Contour, Sketch
from ...sketch.example.edges import Edges, stable_edges
from ...sketch.example.example import Example
from ...sketch.polyline import arc_lengths, dot, points_at, unit
from ...sketch.raster import SUBCELL_BITS, fixed_point, rim_of, shrunk, square
from .repeatability import without_glints
from .tables import hull_of, pixel_indices

# A drawing is rendered at a diagonal of 1024 pixels, and at each half of that down to 16.
FINEST_DIAGONAL_PX = 1024
COARSEST_DIAGONAL_PX = 16
MARGIN_PX = 6  # Around a rendered drawing.
SUPERSAMPLING = 3  # It is drawn so many times larger, and then shrunk.
PEN_PX = 2  # The width of its lines.
LENS_PX = 0.6  # The standard deviation of its blur, which is that of a sharp photo.
CORNER_PX = 1.5  # That blur rounds a corner this far along its sides.
LEAST_REPEATABLE = 0.3  # Where an example's repeatability is lower, it varies, and extra edges are allowed.
# The places that vary are ignored altogether, if they hold a share of the edges between these two.
LEAST_IGNORED_SHARE = 0.1
MOST_IGNORED_SHARE = 0.75
FAINT_RATIO = 1.8  # If an object and its ground differ in brightness by a lower ratio, either may be lighter.
PLAIN_GROUND_LEVELS = 12  # A ground is plain if half of it lies within so many grey levels of its median.
# A drawing is in colour if its channels differ somewhere by more grey levels than this.
LEAST_INK_CHROMA = 40


@dataclass(frozen=True, eq=False)
class Look:
    """A picture and its edges at one resolution.

    The edges were found at `level` of the picture's pyramid. Their places are in the picture's own pixels.
    """

    picture: Bytes
    level: int
    unit: float  # The sketch's units per pixel of the picture.
    corner: Floats  # The picture's corner, in the sketch's coordinates.
    edges: Edges  # The stable edges, which a photo must show.
    expected: Edges  # The edges that a photo may show without their being clutter.
    zone: Bytes  # For each pixel of the level: `OBJECT`, `SURROUNDINGS` or `UNKNOWN`.
    ground: Flags  # For each pixel of the level, whether it lies outside the object.
    repeatability: Floats  # For each pixel of the level, as in repeatability.py.

    @property
    def length_px(self) -> float:
        """The length of the edges in the level's pixels, with each counted by its weight."""
        return float(self.edges.weights.sum())


@dataclass(frozen=True, eq=False)
class Appearance:
    looks: list[Look]  # Finest first.
    # "shown" is as its example shows it. "solid" is its exact outline, with any surface. "lines" is its
    # contours in any pen.
    kind: Literal["shown", "solid", "lines"]
    colour_gradients: bool  # This and the next three are as in cpp/exact/model.h.
    has_ground: bool
    has_tones: bool = False
    has_colours: bool = False
    example_scale: float = 1  # The example's pixels per pixel of the finest look.
    # Whether its pictures show all its edges. A solid's pictures lack its open strokes.
    is_pictured: bool = True

    def inverted(self) -> "Appearance":
        """With light and dark swapped."""

        def flipped(edges: Edges) -> Edges:
            return edges._replace(normals=-edges.normals)

        looks = [
            replace(look, picture=~look.picture, edges=flipped(look.edges), expected=flipped(look.expected))
            for look in self.looks
        ]
        return replace(self, looks=looks)


def filled(shape: tuple[int, ...], polygons: list[Floats]) -> Bytes:
    """A mask of 255 inside the polygons, and 0 outside."""
    canvas = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(canvas, fixed_point([polygon - 0.5 for polygon in polygons]), 255, shift=SUBCELL_BITS)
    return canvas


def _sampled(flags: Flags, shape: tuple[int, ...]) -> Bytes:
    return np.asarray(cv2.resize(flags * np.uint8(255), shape[1::-1], interpolation=cv2.INTER_AREA), np.uint8)


def _zone(example: Example, edges: Edges, level: int) -> Bytes:
    shape = tuple(-(-side >> level) for side in example.pixels.shape[:2])
    if example.mask is not None:
        zone = np.where(cv2.erode(_sampled(example.mask, shape), square(3)) > 127, OBJECT, UNKNOWN)
    else:
        zone = np.where(
            cv2.erode(filled(shape, [hull_of(edges.places / 2**level)]), square(3)), OBJECT, SURROUNDINGS
        )
        # At the border of a crop, the gradients are not the photo's.
        zone[[0, -1]] = zone[:, [0, -1]] = SURROUNDINGS
    if example.ignore is not None:
        zone[cv2.dilate(_sampled(example.ignore, shape), square(5)) > 0] = UNKNOWN
    return zone.astype(np.uint8)


def _ground(example: Example, edges: Edges, level: int, shape: tuple[int, ...]) -> Flags:
    """What lies outside the mask or, without a mask, what can be reached from the border across no edge."""
    if example.mask is not None:
        return _sampled(example.mask, shape) < 128
    walls = np.zeros(shape, np.uint8)
    walls[pixel_indices(edges.places / 2**level, shape)] = 1
    rooms = np.pad(cv2.morphologyEx(np.pad(walls, 2), cv2.MORPH_CLOSE, square(3))[2:-2, 2:-2], 1)
    cv2.floodFill(rooms, None, (0, 0), (2,))
    ground: Flags = rooms[1:-1, 1:-1] == 2
    return ground


def _look(example: Example, level: int, edges: Edges, expected: Edges, repeatability: Floats) -> Look:
    zone = _zone(example, edges, level)
    weighed = edges._replace(
        weights=edges.weights * repeatability[pixel_indices(edges.places, repeatability.shape)]
    )
    repeats = np.asarray(cv2.resize(repeatability, zone.shape[::-1], interpolation=cv2.INTER_AREA))
    zone[repeats < LEAST_REPEATABLE] = UNKNOWN
    ground = _ground(example, edges, level, zone.shape)
    return Look(
        example.pixels,
        level,
        example.unit,
        np.array(example.corner),
        weighed,
        expected,
        zone,
        ground,
        repeats,
    )


def ground_colour(picture: Bytes) -> Floats | None:
    """The colour of the picture's border, or None if the border is not plain."""
    rim = np.stack([rim_of(plane) for plane in np.moveaxis(np.atleast_3d(picture), 2, 0)], axis=1)
    median: Floats = np.median(rim, axis=0)
    return median if np.median(np.abs(rim - median).max(axis=1)) < PLAIN_GROUND_LEVELS else None


def _has_colours(example: Example) -> bool:
    """A drawing in black or grey says nothing of the object's colour."""
    if example.pixels.ndim == 2:
        return False
    first, second, third = cv2.split(example.pixels)
    chroma = cv2.max(cv2.absdiff(first, second), cv2.absdiff(second, third))
    return bool(chroma.max() > (0 if example.is_photo else LEAST_INK_CHROMA))


def _is_faint(example: Example) -> bool:
    """Whether it shows a lone object nearly as bright as its ground. The next one may then be the darker."""
    ground = ground_colour(example.pixels) if example.is_photo and example.mask is None else None
    if ground is None:
        return False
    brightness = shrunk(example.pixels, math.ceil(min(example.pixels.shape[:2]) / 64)).mean(axis=2)
    return bool(
        np.quantile(np.abs(np.log((brightness + 1) / (ground.mean() + 1))), 0.98) < math.log(FAINT_RATIO)
    )


def _without_what_varies(example: Example, edges: Edges, repeatability: Floats) -> Example | None:
    """The example with the places that vary ignored too; or None if few of its edges vary, or nearly all.

    Otherwise a bright glint would set the standard by which the object's own edges count as faint.
    """
    varies = repeatability < LEAST_REPEATABLE
    varying_share = np.average(varies[pixel_indices(edges.places, varies.shape)], weights=edges.weights)
    if not LEAST_IGNORED_SHARE < varying_share < MOST_IGNORED_SHARE:
        return None
    return replace(example, ignore=varies if example.ignore is None else varies | example.ignore)


def as_shown(
    example: Example, full_unit: float, polarity: bool | None, repeatability: Floats | None = None
) -> Appearance:
    """The example as it looks. `full_unit` is its `unit` from before `Example.manageable` shrank it."""
    has_tones = polarity is not False
    has_colours = has_tones and _has_colours(example)
    is_faint = polarity is None and has_colours and _is_faint(example)
    find_edges = partial(stable_edges, any_background=not polarity, in_colour=is_faint)
    levels, colour = find_edges(example)
    finest = next((level.stable for level in levels if len(level.stable.places)), None)
    looks = []
    if finest is not None:
        if repeatability is None:
            repeatability = without_glints(example.pixels, finest)
        if steady := _without_what_varies(example, finest, repeatability):
            example, (levels, colour) = steady, find_edges(steady)
        for number, level in enumerate(levels):
            if len(level.stable.places):
                edges, expected = (
                    group._replace(polar=group.polar & has_tones & (not is_faint)) for group in level
                )
                looks.append(_look(example, number, edges, expected, repeatability))
    return Appearance(
        looks,
        "shown",
        colour or not has_tones,
        example.mask is None,
        has_tones,
        has_colours,
        example.unit / full_unit,
    )


def _frames(sketch: Sketch) -> list[tuple[float, Floats, tuple[int, int]]]:
    """For each resolution: units per pixel, and the picture's corner and shape."""
    low, high = np.reshape(sketch.box, (2, 2))
    frames = []
    for halvings in range(round(math.log2(FINEST_DIAGONAL_PX / COARSEST_DIAGONAL_PX)) + 1):
        pixel = sketch.diagonal / FINEST_DIAGONAL_PX * 2**halvings
        width, height = np.ceil((high - low) / pixel).astype(int) + 2 * MARGIN_PX
        frames.append(
            (pixel, (low + high - np.array([width, height]) * pixel) / 2, (int(height), int(width)))
        )
    return frames


def _along(contours: list[Contour]) -> tuple[Edges, Edges]:
    """Edges a pixel apart along contours that are given in pixels: first those away from corners,
    then all.
    """
    places, chords, straight, lengths = [], [], [], []
    for contour in contours:
        path = contour.path
        along = arc_lengths(path)
        count = max(round(along[-1]), 1)
        where = (np.arange(count) + 0.5) * (along[-1] / count)
        before, at, after = (
            points_at(path, along, (where + shift) % along[-1] if contour.closed else where + shift)
            for shift in (-CORNER_PX, 0, CORNER_PX)
        )
        places.append(at)
        chords.append(after - before)
        straight.append(dot(unit(at - before), unit(after - at)) > 0.7)
        lengths.append(np.full(count, along[-1] / count))
    weights, normals = np.concatenate(lengths), unit(np.concatenate(chords))[:, ::-1] * (1, -1)
    no = np.zeros(len(weights), bool)
    edges = Edges(np.concatenate(places), normals, weights, no.astype(int), no, no)
    away = np.concatenate(straight)
    return edges.take(away) if away.any() else edges, edges


def as_solid(sketch: Sketch) -> Appearance:
    """The contours as the edges of a filled shape, whose tone and ground may be anything."""
    looks = []
    for pixel, corner, shape in _frames(sketch):
        contours = [Contour((c.points - corner) / pixel, c.closed) for c in sketch.contours]
        edges, expected = _along(contours)
        closed = [c.points for c in contours if c.closed]
        body = np.zeros(shape, np.uint8)
        if closed:
            fine = filled(
                (shape[0] * SUPERSAMPLING, shape[1] * SUPERSAMPLING), [p * SUPERSAMPLING for p in closed]
            )
            body = np.asarray(cv2.GaussianBlur(shrunk(fine, SUPERSAMPLING), (0, 0), LENS_PX))
        inner = cv2.erode(body, square(3)) if closed else filled(shape, [hull_of(edges.places)])
        zone = np.where(inner > 127, OBJECT, UNKNOWN).astype(np.uint8)
        looks.append(
            Look(body, 0, pixel, corner, edges, expected, zone, body < 128, np.ones(shape, np.float32))
        )
    is_pictured = all(contour.closed for contour in sketch.contours)
    return Appearance(looks, "solid", colour_gradients=True, has_ground=False, is_pictured=is_pictured)


def as_lines(sketch: Sketch) -> Appearance:
    """The contours as dark lines on light paper. A fit's spread makes up for lines of another width."""
    looks = []
    for pixel, corner, shape in _frames(sketch):
        fine = np.full((shape[0] * SUPERSAMPLING, shape[1] * SUPERSAMPLING), 255, np.uint8)
        paths = fixed_point([(c.path - corner) * (SUPERSAMPLING / pixel) - 0.5 for c in sketch.contours])
        cv2.polylines(fine, paths, False, 0, PEN_PX * SUPERSAMPLING - 1, cv2.LINE_AA, SUBCELL_BITS)
        example = Example(shrunk(fine, SUPERSAMPLING))
        edges, expected = stable_edges(example, most_levels=1)[0][0]
        if len(edges.places):
            placed = replace(example, corner=tuple(corner), unit=pixel)
            looks.append(_look(placed, 0, edges, expected, np.ones(shape, np.float32)))
    return Appearance(looks, "lines", colour_gradients=False, has_ground=True)
