"""The ways in which a sketch may look in a photo, each as a picture and that picture's edges."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch import Contour, Sketch
from ...sketch.example.edges import Edges, stable_edges
from ...sketch.example.example import Example
from ...sketch.polyline import arc_lengths, dot, points_at, unit
from ...sketch.raster import SUBCELL_BITS, fixed_point, shrunk, square
from .hues import Hues, is_grey
from .tables import OBJECT, SURROUNDINGS, UNKNOWN, hull_of

FINEST_DIAGONAL_PX, COARSEST_DIAGONAL_PX = 1024, 16  # At which a drawing is rendered.
MARGIN_PX = 6
SUPERSAMPLING = 3
PEN_PX = 2
LENS_PX = 0.6  # The blur of a sharp photo.
CORNER_PX = 1.5  # Blur rounds a corner this far along its sides.


@dataclass(frozen=True, eq=False)
class Look:
    """One resolution: `edges` are in the pixels of `picture`, and were found at its pyramid's `level`."""

    picture: Bytes
    level: int
    unit: float  # Of the sketch's units per pixel of the picture.
    corner: Floats  # Of the picture, in the sketch's units.
    edges: Edges
    expected: Edges
    zone: Bytes  # For each pixel of the level, whether it is of the object or its surroundings.


@dataclass(frozen=True, eq=False)
class Appearance:
    looks: list[Look]  # Finest first.
    colour: bool  # Whether it is sought in colour rather than in grey.
    # As its example shows it; as exact geometry of a solid whose surface is unknown; or as lines of any pen.
    kind: Literal["shown", "solid", "lines"]
    toned: bool = False  # Whether a photo of it has the picture's tones.
    own_scale: float = 1  # The example's pixels per pixel of the finest look.
    hues: Hues | None = None  # Of the finest look's picture, if a photo of it has its colours.


def filled(shape: tuple[int, ...], polygons: list[Floats]) -> Bytes:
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
        zone[[0, -1]] = zone[:, [0, -1]] = SURROUNDINGS  # There the cut-out's gradients are not the photo's.
    if example.ignore is not None:
        zone[cv2.dilate(_sampled(example.ignore, shape), square(5)) > 0] = UNKNOWN
    return zone.astype(np.uint8)


def as_shown(example: Example, polarity: bool | None) -> Appearance:
    full_unit, example = example.unit, example.manageable()
    levels, colour = stable_edges(example, any_background=not polarity)
    polar = polarity is not False
    looks = []
    for number, level in enumerate(levels):
        if len(level.stable.places):
            edges, expected = (each._replace(polar=each.polar & polar) for each in level)
            zone = _zone(example, edges, number)
            looks.append(
                Look(example.pixels, number, example.unit, np.array(example.corner), edges, expected, zone)
            )
    hues = _hues(example, looks[0]) if polar and looks else None
    return Appearance(looks, colour or not polar, "shown", polar, example.unit / full_unit, hues)


def _hues(example: Example, look: Look) -> Hues | None:
    """A drawing in black or grey says nothing of the object's colour."""
    if is_grey(example.pixels):
        return None
    zone = cv2.resize(look.zone, example.pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    hues = Hues(
        example.pixels, zone == OBJECT, zone == SURROUNDINGS if example.mask is None else ~example.mask
    )
    return hues if example.is_photo or hues.is_coloured else None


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
    """Points a pixel apart on contours that are in pixels: those away from corners, and all."""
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
    """The contours as steps between any two tones."""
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
        zone = cv2.erode(body, square(3)) if closed else filled(shape, [hull_of(edges.places)])
        looks.append(
            Look(
                body,
                0,
                pixel,
                corner,
                edges,
                expected,
                np.where(zone > 127, OBJECT, UNKNOWN).astype(np.uint8),
            )
        )
    return Appearance(looks, True, "solid")


def as_lines(sketch: Sketch) -> Appearance:
    """The contours as dark lines on light paper. A fit makes up for their true width."""
    looks = []
    for pixel, corner, shape in _frames(sketch):
        fine = np.full((shape[0] * SUPERSAMPLING, shape[1] * SUPERSAMPLING), 255, np.uint8)
        paths = fixed_point([(c.path - corner) * (SUPERSAMPLING / pixel) - 0.5 for c in sketch.contours])
        cv2.polylines(fine, paths, False, 0, PEN_PX * SUPERSAMPLING - 1, cv2.LINE_AA, SUBCELL_BITS)
        example = Example(shrunk(fine, SUPERSAMPLING))
        edges, expected = stable_edges(example, most_levels=1)[0][0]
        if len(edges.places):
            looks.append(Look(example.pixels, 0, pixel, corner, edges, expected, _zone(example, edges, 0)))
    return Appearance(looks, False, "lines")
