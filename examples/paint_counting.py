"""Paints the pills that the manual counts, and its picture of that: `python -m examples.paint_counting`."""

import cv2
import numpy as np
from PIL import Image

import sketchdet_native as sd
from tests.rendering import disc, exposed, paste

from .paint_pictures import HERE, PICTURES, SHAPE, mottled

RADIUS_PX = 19
WHITE, RED = (238, 234, 224), (206, 74, 66)
FIRST = np.array([320.0, 240.0])  # The pill that is boxed.
BOX = (300, 220, 340, 260)


def heap(rng, count):
    """Centres of pills that may touch, but do not overlap."""
    centres, frame = [FIRST], np.array(SHAPE[::-1])
    while len(centres) < count:
        centre = FIRST + rng.normal(0, 0.27, 2) * frame
        is_inside = (np.abs(centre - FIRST) < frame / 2 - 1.5 * RADIUS_PX).all()
        if is_inside and np.hypot(*(np.array(centres) - centre).T).min() > 2 * RADIUS_PX:
            centres.append(centre)
    return centres


def pills():
    """Seventy white pills, each scored at its own angle, and ten red ones, in uneven light."""
    rng = np.random.default_rng(0)
    image, centres = mottled(rng, (84, 108, 132), 0.07, 1.5, 6), heap(rng, 80)
    for x, y in centres:
        paste(image, disc(RADIUS_PX, x + 3, y + 4), (44, 56, 72))
    for k, (x, y) in enumerate(centres):
        colour = np.array(RED if k % 8 == 7 else WHITE) * rng.uniform(0.9, 1)
        radius, angle = RADIUS_PX * rng.uniform(0.92, 1), rng.uniform(0, np.pi)
        paste(image, disc(radius, x, y), 0.8 * colour)
        paste(image, disc(0.86 * radius, x - 1, y - 1), mottled(rng, colour, 0.015, 1))
        groove = cv2.boxPoints(((x - 1, y - 1), (1.6 * radius, 2), np.degrees(angle)))
        paste(image, groove.astype(float), 0.78 * colour)
    return exposed(image * np.linspace(1.03, 0.8, SHAPE[1], dtype=np.float32)[:, None])


def main():
    Image.fromarray(pills()).save(HERE / "pills.jpg", quality=88)
    photo = np.array(Image.open(HERE / "pills.jpg"))
    found = sd.Detector({"pill": sd.Sketch.from_example(photo, box=BOX)}).detect(photo)
    boxed = cv2.rectangle(photo.copy(), BOX[:2], BOX[2:], (255, 210, 0), 3)
    gap = np.full((SHAPE[0], 16, 3), 255, np.uint8)
    picture = np.hstack([boxed, gap, sd.draw(photo, found)])
    Image.fromarray(picture).save(PICTURES / "counting.jpg", quality=85)
    print(f"{len(found)} pills")


if __name__ == "__main__":
    main()
