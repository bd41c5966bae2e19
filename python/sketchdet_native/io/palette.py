"""Tells whether a palette picture's indices are labels, or the palette only stores a grey picture."""

import numpy as np
from PIL import Image

# Saving may have moved black and white as far as these grey levels.
MAX_BLACK_LEVEL = 16
MIN_WHITE_LEVEL = 240
MAX_GREYS_ALWAYS_LABELS = 4  # A soft edge or JPEG ringing needs more grey levels than this.


def has_labels(image: Image.Image) -> bool:
    """Whether the palette's indices are labels, with 0 for the background.

    They are if the picture uses colours, or greys that fill flat areas. They are not if it is plain black and
    white, has soft edges, or has transparency.
    """
    if image.mode != "P" or image.has_transparency_data:
        return False
    palette = np.reshape([*(image.getpalette() or []), *[0] * 768][:768], (256, 3))
    used = np.flatnonzero(image.histogram())
    if np.ptp(palette[used], axis=1).any():
        return True
    if used[0] != 0 or len(used) == 1:  # Without index 0, the mask would cover the whole picture.
        return False
    greys = palette[used, 0]
    if len(used) == 2:
        return bool(greys.min() > MAX_BLACK_LEVEL or greys.max() < MIN_WHITE_LEVEL)
    if len(used) <= MAX_GREYS_ALWAYS_LABELS:
        return True
    # A label fills an area. The greys of a soft edge change from each pixel to the next.
    indices = np.asarray(image)
    here = indices[:-1, :-1]
    between = (here != used[greys.argmin()]) & (here != used[greys.argmax()])
    flat = (here == indices[1:, :-1]) & (here == indices[:-1, 1:])
    return bool(2 * np.count_nonzero(between & flat) > np.count_nonzero(between))
