"""An example that a calibrated camera took, moved into the plane's top view."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Bytes
from ...errors import OptionError
from ...io.files import FilePath
from ...io.photo import PhotoSource, read_mask, read_oriented
from ...world.plane import Plane, as_plane


def from_above(
    plane: Plane | FilePath,
    photos: Sequence[PhotoSource],
    *,
    mask: PhotoSource | None,
    box: Sequence[float] | None,
    ignore: PhotoSource | None,
) -> tuple[list[Bytes], dict[str, Any], float]:
    """The photos seen from above, `from_example`'s arguments moved likewise, and millimetres per pixel."""
    plane = as_plane(plane)
    view = plane.top_view
    if mask is None and box is None:
        raise OptionError("plane: needs the whole photo, and a mask or a box in it")
    if box is not None and len(box) != 4:
        raise OptionError(f"box: expected (x0, y0, x1, y1), got {box}")
    # The user marked the object in the first photo as a viewer shows it.
    first, *_ = read = [read_oriented(photo, name="photo") for photo in photos]
    places: dict[str, Any] = {
        name: view.of_mask(
            first._replace(pixels=read_mask(source, first.pixels.shape, name=name)).under(plane.orientation)
        )
        for name, source in (("mask", mask), ("ignore", ignore))
        if source is not None
    }
    if box is not None:
        corners = np.array(box, float)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        corners = view.from_photo(first.points_under(plane.orientation, corners))
        places["box"] = [*corners.min(axis=0), *corners.max(axis=0)]
    return [view.of(photo.under(plane.orientation)) for photo in read], places, 1 / view.scale
