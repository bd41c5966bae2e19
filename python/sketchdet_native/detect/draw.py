"""Draws detections over their photo."""

import colorsys
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..arrays import Bytes
from ..io.photo import PhotoSource, read_photo
from ..sketch.polyline import length
from .results import Detection, Detections
from .scene import Scene

FRACTION_BITS = 4
DENSE = 0.15  # Of a box, that its lines may cover.
DIFFERENCE_COLOURS = {"missing": (255, 0, 0), "extra": (255, 0, 255)}


def _colour(number: int) -> tuple[int, int, int]:
    hue = (0.08 + number * 0.381966) % 1  # The golden angle keeps any few hues far apart.
    red, green, blue = (round(255 * value) for value in colorsys.hsv_to_rgb(hue, 0.75, 1))
    return red, green, blue


def draw(
    image: PhotoSource | Scene,
    found: Iterable[Detection],
    *,
    parts: bool = False,
    differences: bool = False,
    ids: Sequence[int] | None = None,
) -> Bytes:
    """A new (h, w, 3) array with each detection's outline, box, label and score.

    The channels keep the order that they came in; a file's are RGB. `parts` gives each part its own colour.
    `differences` frames what a rigid object lacks in red, and what it has extra in magenta.
    `ids`, from tracking, go before the labels.
    """
    import cv2

    pixels = image.pixels if isinstance(image, Scene) else read_photo(image)
    canvas = np.array(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3), order="C")
    width = max(round(float(np.hypot(*canvas.shape[:2])) / 450), 1)
    detections = list(found)[::-1]
    known = found.known_labels if isinstance(found, Detections) else ()
    labels = list(dict.fromkeys([*known, *sorted({detection.label for detection in detections})]))
    for detection in detections:
        number = labels.index(detection.label)
        colour = _colour(number)
        x0, y0, x1, y1 = map(round, detection.box)
        cv2.rectangle(canvas, (x0, y0), (x1 - 1, y1 - 1), colour, (width + 1) // 2)
        groups = [part.contours for part in detection.parts] if parts else [detection.contours]
        for index, contours in enumerate(groups):
            lines = [np.round((points - 0.5) * 2**FRACTION_BITS).astype(np.int32) for points in contours]
            pens = [((0, 0, 0), width + 2), (_colour(number + index), width)]
            # The many edges of a crop would hide the object under such lines.
            is_dense = width * sum(map(length, contours)) > DENSE * (x1 - x0) * (y1 - y0)
            for ink, thickness in [(pens[1][0], 1)] if is_dense else pens:
                cv2.polylines(canvas, lines, False, ink, thickness, cv2.LINE_AA, FRACTION_BITS)

    picture = Image.fromarray(canvas)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(7 + 4 * width)
    for rank, detection in enumerate(detections):
        tag = "" if ids is None else f"#{ids[-1 - rank]}"
        text = " ".join(f"{tag} {detection.label:.60} {detection.score:.2f}".split())
        _, _, text_width, text_height = font.getbbox(text + "g")
        x, y = (
            max(min(detection.box[0], picture.width - text_width), 0),
            max(detection.box[1] - text_height - 1, 0),
        )
        pen.rectangle((x, y, x + text_width, y + text_height), _colour(labels.index(detection.label)))
        pen.text((x + width, y), text, (0, 0, 0), font)
    for detection in detections:
        for each in detection.differences if differences and detection.is_exact else ():
            for grown, paint in (
                (4 * width + 1, (255, 255, 255)),
                (4 * width, DIFFERENCE_COLOURS[each.kind]),
            ):
                pen.rectangle(
                    np.add(each.box, (-grown, -grown, grown, grown)).tolist(), None, paint, width + 1
                )
    return np.array(picture)
