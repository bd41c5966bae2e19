"""Draws detections over their photo."""

import colorsys
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..arrays import Bytes, Floats
from ..io.photo import PhotoSource, read_photo
from ..sketch.polyline import length
from ..sketch.raster import SUBCELL_BITS, fixed_point
from .results import Detection, Detections, corners_of, through
from .scene import Scene

Colour: TypeAlias = tuple[int, int, int]

MOST_COVERED_SHARE = 0.15  # Contours are drawn thin if wide lines would cover more of the object's box.
MOST_INSPECTED_PERIMETERS = 2  # Over a heat map, contours longer than this many box perimeters are left out.
FEWEST_IN_CROWD = 10  # From this many objects on, small ones get numbered dots in place of captions.
DOT_TEXT_SHARE = 0.35  # The height of the number in a dot, as a share of the objects' shorter side.
SMALLEST_TEXT_PX = 8
BLACK, WHITE, RED, YELLOW = (0, 0, 0), (255, 255, 255), (255, 0, 0), (255, 255, 0)
DIFFERENCE_COLOURS = {
    "missing": RED,
    "extra": (255, 0, 255),
    "changed": (255, 140, 0),
    "unchecked": (0, 160, 255),
}
# Departures from the examples, as multiples of the tolerance.
FAINTEST_HEAT = 0.6  # The heat map starts here, in yellow...
FULL_HEAT = 1.4  # ...and is red from here on.
HEAT_OPACITY = 0.6


def _colour(number: int) -> Colour:
    hue = (0.08 + number * 0.381966) % 1  # The golden angle keeps any few hues far apart.
    red, green, blue = (round(255 * value) for value in colorsys.hsv_to_rgb(hue, 0.75, 1))
    return red, green, blue


def _outline(
    canvas: Bytes, detection: Detection, number: int, width: int, parts: bool, thin: bool, is_inspected: bool
) -> None:
    """Draws a box and contours. `thin` leaves out the box. `is_inspected` leaves out dense contours."""
    import cv2

    x0, y0, x1, y1 = map(round, detection.box)
    if not thin:
        cv2.rectangle(canvas, (x0, y0), (x1 - 1, y1 - 1), _colour(number), (width + 1) // 2)
    if is_inspected and sum(map(length, detection.contours)) > MOST_INSPECTED_PERIMETERS * 2 * (
        x1 - x0 + y1 - y0
    ):
        return
    groups = [part.contours for part in detection.parts] if parts else [detection.contours]
    for index, contours in enumerate(groups):
        lines = fixed_point([points - 0.5 for points in contours])
        colour = _colour(number + index)
        # The many edges of a crop would hide the object under wide lines.
        would_hide = width * sum(map(length, contours)) > MOST_COVERED_SHARE * (x1 - x0) * (y1 - y0)
        for ink, thickness in [(colour, 1)] if thin or would_hide else [(BLACK, width + 2), (colour, width)]:
            cv2.polylines(canvas, lines, False, ink, thickness, cv2.LINE_AA, SUBCELL_BITS)


def _heat(canvas: Bytes, strengths: Floats, to_photo: Floats) -> None:
    import cv2

    x, y, width, height = cv2.boundingRect((strengths > FAINTEST_HEAT).view(np.uint8))
    corners = through(to_photo, corners_of((x - 1, y - 1, x + width + 1, y + height + 1)))
    x0, y0, x1, y1 = (
        np.r_[corners.min(axis=0), corners.max(axis=0) + 1]
        .clip(0, canvas.shape[1::-1] * 2)
        .astype(int)
        .tolist()
    )
    if not width or x0 == x1 or y0 == y1:
        return
    # OpenCV counts from the centres of pixels.
    to_window = (
        [[1, 0, -x0 - 0.5], [0, 1, -y0 - 0.5], [0, 0, 1]] @ to_photo @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
    )
    shares = ((strengths - FAINTEST_HEAT) / (FULL_HEAT - FAINTEST_HEAT)).clip(0, 1).astype(np.float32)
    heat = cv2.warpPerspective(shares, to_window, (x1 - x0, y1 - y0))[..., None]
    tint, window = YELLOW + heat * np.subtract(RED, YELLOW, dtype=np.float32), canvas[y0:y1, x0:x1]
    window[:] = np.rint(window + HEAT_OPACITY * np.minimum(2 * heat, 1) * (tint - window))


def _caption(picture: Image.Image, box: Sequence[float], text: str, colour: Colour, size: int) -> None:
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    _, _, width, height = font.getbbox(text + "g")
    x, y = max(min(box[0], picture.width - width), 0), max(box[1] - height - 1, 0)
    pen.rectangle((x, y, x + width, y + height), colour)
    pen.text((x + size // 8, y), text, BLACK, font)


def _with_verdict(caption: str, detection: Detection) -> str:
    if not (inspection := detection._inspection):
        return caption
    return f"{caption} {'FAIL' if inspection.differences else 'pass'}"


def _dots(
    picture: Image.Image,
    boxes: Iterable[Sequence[float]],
    numbers: Sequence[int],
    colours: list[Colour],
    size: int,
) -> None:
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    for (x0, y0, x1, y1), number, colour in zip(boxes, numbers, colours, strict=True):
        x, y, half_width = (x0 + x1) / 2, (y0 + y1) / 2, max(font.getlength(str(number)), size) / 2 + 1
        # A long number widens its dot and leaves it as low, so that it hides little of the object.
        pen.rounded_rectangle((x - half_width, y - size / 2, x + half_width, y + size / 2), size // 2, colour)
        pen.text((x, y), str(number), BLACK, font, "mm")


def draw(
    image: PhotoSource | Scene,
    found: Iterable[Detection],
    *,
    parts: bool = False,
    differences: bool = False,
    outlines: bool = True,
    ids: Sequence[int] | None = None,
) -> Bytes:
    """Draws each detection's outline, box, label and score on a copy of the image.

    Ten or more objects that are narrower than their captions get dots instead, numbered from 1.

    Args:
        image: the file name, array, PIL image or `Scene` that was searched.
        found: `Detections`, or any iterable of `Detection`.
        parts: give each part of an object its own colour.
        differences: lay a heat map over each rigid object, from yellow near the tolerance to red beyond it.
            What is missing is framed in red, extra in magenta, changed in orange and unchecked in blue.
            Captions end in "pass" or "FAIL".
        outlines: False draws only the differences.
        ids: a tracking id for each detection, shown before its label or in its dot.

    Returns:
        A (height, width, 3) array of uint8. An array's channels keep their order, and a file's are RGB.
    """
    pixels = image.pixels if isinstance(image, Scene) else read_photo(image)
    canvas = np.array(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3), order="C")
    width = max(round(float(np.hypot(*canvas.shape[:2])) / 450), 1)
    text_px = 7 + 4 * width
    # The best is drawn last, so that it lies on top.
    detections = list(found)[::-1]
    numbers = range(len(detections), 0, -1) if ids is None else ids[::-1]
    known = found.known_labels if isinstance(found, Detections) else ()
    labels = list(dict.fromkeys([*known, *sorted({detection.label for detection in detections})]))
    colours = [_colour(labels.index(detection.label)) for detection in detections]
    captions = [
        " ".join(f"{'' if ids is None else f'#{number}'} {detection.label:.60} {detection.score:.2f}".split())
        for number, detection in zip(numbers, detections, strict=True)
    ]
    if differences:
        captions = [_with_verdict(*pair) for pair in zip(captions, detections, strict=True)]
    boxes = np.reshape([detection.box for detection in detections], (-1, 4))
    sides = boxes[:, 2:] - boxes[:, :2]
    is_crowd = len(detections) >= FEWEST_IN_CROWD and bool(
        np.median(sides[:, 0]) < ImageFont.load_default(text_px).getlength(max(captions, key=len))
    )

    inspected = [(d, d._inspection) for d in detections if differences and d._inspection]
    for detection, inspection in inspected:
        for strengths, to_sketch in inspection.heat_maps:
            _heat(canvas, strengths, detection.pose.homography @ to_sketch)
    for detection in detections if outlines else ():
        _outline(
            canvas,
            detection,
            labels.index(detection.label),
            width,
            parts,
            is_crowd,
            bool(inspected) and not parts,
        )
    picture = Image.fromarray(canvas)
    if outlines and is_crowd:
        size = np.clip(round(DOT_TEXT_SHARE * np.median(sides.min(axis=1))), SMALLEST_TEXT_PX, text_px)
        _dots(picture, boxes.tolist(), numbers, colours, int(size))
    elif outlines:
        for detection, caption, colour in zip(detections, captions, colours, strict=True):
            _caption(picture, detection.box, caption, colour, text_px)
    pen = ImageDraw.Draw(picture)
    for difference in (difference for _, inspection in inspected for difference in inspection.differences):
        for grown, paint in ((4 * width + 1, WHITE), (4 * width, DIFFERENCE_COLOURS[difference.kind])):
            pen.rectangle(
                np.add(difference.box, (-grown, -grown, grown, grown)).tolist(), None, paint, width + 1
            )
    return np.array(picture)
