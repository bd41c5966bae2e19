"""From a picture of a page to a drawing."""

import cv2
import numpy as np

from ...io.pen_drawing import Drawing
from ...io.photo import PhotoSource, read_pixels, source_name
from ...sketch.reading.coverage import LONGEST_SIDE_PX, SMALLEST_DRAWING_PX, without_alpha
from ...sketch.reading.lighting import even_out
from ...sketch.reading.pen_marks import find_marks
from .centre_lines import centre_lines


def trace(image: PhotoSource, *, name: str = "image") -> Drawing:
    """Trace a photo, scan or screenshot of a page into a `Drawing`, in the picture's pixels.

    `image` is a path, an array, a PIL image, bytes or a file object, and `name` is what errors call it if it
    has no path. Ruling and shadows are left out. Each stroke runs from one fork or end of a line to the next.
    A blank page gives a drawing without strokes.
    """
    name = source_name(image, name)
    pixels = read_pixels(image, name=name)
    pixels = np.ascontiguousarray(without_alpha(pixels) if pixels.shape[2:] == (4,) else pixels)
    size = np.array(pixels.shape[1::-1])
    reduced = np.maximum(size * LONGEST_SIDE_PX // max(*size, LONGEST_SIDE_PX), 1)
    marks = find_marks(even_out(cv2.resize(pixels, reduced.tolist(), interpolation=cv2.INTER_AREA)))
    lines = centre_lines(marks, name)
    # The networks ignore scale, so on a page with nothing but specks they would take those for objects.
    is_blank = all(np.ptp(line, axis=0).max() < SMALLEST_DRAWING_PX for line in lines)
    return Drawing([] if is_blank else [line * (size / reduced) for line in lines])
