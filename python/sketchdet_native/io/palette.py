"""Whether the palette of a mask stands for labels, or only saves a grey picture small."""

import numpy as np
from PIL import Image

BLACK, WHITE = 16, 240  # Grey levels. Saving may have moved them this far.
FEW_LABELS = 4  # A soft edge or JPEG's ripples take more greys than this.


def has_labels(image: Image.Image) -> bool:
    """Not if it is plain black and white, has soft edges, or is a cut-out with transparency."""
    if image.mode != "P" or image.has_transparency_data:
        return False
    palette = np.reshape([*(image.getpalette() or []), *[0] * 768][:768], (256, 3))
    used = np.flatnonzero(image.histogram())
    if np.ptp(palette[used], axis=1).any():
        return True
    if used[0] != 0 or len(used) == 1:  # With no background label, all would be inside.
        return False
    greys = palette[used, 0]
    if len(used) == 2:
        return bool(greys.min() > BLACK or greys.max() < WHITE)
    if len(used) <= FEW_LABELS:
        return True
    # A label fills an area. The greys of a soft edge change from each pixel to the next.
    indices = np.asarray(image)
    own = indices[:-1, :-1]
    between = (own != used[greys.argmin()]) & (own != used[greys.argmax()])
    flat = (own == indices[1:, :-1]) & (own == indices[:-1, 1:])
    return bool(2 * np.count_nonzero(between & flat) > np.count_nonzero(between))
