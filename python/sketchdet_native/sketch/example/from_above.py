"""An example that a calibrated camera took, moved into the plane's top view."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Bytes
from ...errors import OptionError
from ...io.files import FilePath
from ...io.photo import PhotoSource, read_mask, read_photo
from ...world.plane import Plane, as_plane


def from_above(
    plane: Plane | FilePath,
    photos: Sequence[PhotoSource],
    *,
    mask: PhotoSource | None,
    box: Sequence[float] | None,
    ignore: PhotoSource | None,
) -> tuple[list[Bytes], dict[str, Any], float]:
    """The photos, the arguments that say where the object is, and the millimetres of a pixel."""
    view = as_plane(plane).top_view
    if mask is None and box is None:
        raise OptionError("plane: needs the whole photo, and a mask or a box in it")
    if box is not None and len(box) != 4:
        raise OptionError(f"box: expected (x0, y0, x1, y1), got {box}")
    places: dict[str, Any] = {
        name: view.of_mask(read_mask(source, view.camera.image_size[::-1], name=name))
        for name, source in (("mask", mask), ("ignore", ignore))
        if source is not None
    }
    if box is not None:
        corners = view.from_photo(np.array(box, float)[[[0, 1], [2, 1], [2, 3], [0, 3]]])
        places["box"] = [*corners.min(axis=0), *corners.max(axis=0)]
    return [view.of(read_photo(photo, name="photo")) for photo in photos], places, 1 / view.scale
