"""Generated pictures of many small things that are alike."""

import numpy as np

import sketchdet_native as sd
from tests.rendering import disc, exposed, paste, placed

GROUND, GREEN, RED = (225, 215, 190), (70, 150, 50), (190, 50, 60)
# A fish without symmetry, 40 by 22 pixels.
FISH = np.array([(0, 12), (9, 4), (17, 0), (19, 5), (29, 9), (40, 1), (38, 21), (29, 14), (12, 22)], float)


def grid(columns, rows, pitch, seed=0):
    """Centres that stray a little from a grid."""
    centres = np.array([(x + 1, y + 1) for y in range(rows) for x in range(columns)]) * pitch
    return centres + np.random.default_rng(seed).uniform(-0.1, 0.1, centres.shape) * pitch


def peas(centres, radii=10, colours=GREEN, shape=(240, 320)):
    """Discs that are darker towards their rims."""
    image = np.full((*shape, 3), GROUND, np.float32)
    count = len(centres)
    for (x, y), radius, colour in zip(
        centres, np.broadcast_to(radii, count), np.broadcast_to(colours, (count, 3)), strict=True
    ):
        for share, tone in ((1, 0.6), (0.85, 0.85), (0.55, 1.1)):
            paste(image, disc(share * radius, x, y), tone * colour)
    return exposed(image)


def fishes(*poses, shape=(240, 320)):
    """Each pose is x and y, and then optionally the angle, the scale and whether it is mirrored."""
    image = np.full((*shape, 3), (40, 90, 140), np.float32)
    for pose in poses:
        paste(image, placed(FISH, *pose), (240, 170, 60))
        paste(image, placed(disc(4, 11, 11), *pose, origin=np.array([20, 11])), (20, 20, 20))
    return exposed(image)


def box_at(centre, half_sides=10):
    return (*np.subtract(centre, half_sides), *np.add(centre, half_sides))


def taught_from(photo, box, **options):
    return sd.Detector(sd.Sketch.from_example(photo, box=box), **{"scale": (0.6, 1.6), **options})


def which(found, centres, within=4):
    """The sorted indices of the centres that were found, with -1 for each detection that is on none."""
    middles = (found.boxes[:, :2] + found.boxes[:, 2:]) / 2
    distances = np.linalg.norm(middles[:, None] - np.asarray(centres), axis=2)
    return sorted(np.where(distances.min(axis=1) <= within, distances.argmin(axis=1), -1).tolist())
