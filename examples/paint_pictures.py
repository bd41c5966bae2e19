"""Paints the example photos and the manual's pictures: `python -m examples.paint_pictures`."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.sketch.example.diagram import draw_edges
from tests.rendering import BRACKET, exposed, paste, placed
from training.scenes import shapes
from training.scenes.textures import smooth_noise

HERE = Path(__file__).parent
PICTURES = HERE.parent / "docs/pictures"
SHAPE = (480, 640)


def mottled(rng, colour, amount, grain, stretch=1.0):
    noise = sum(smooth_noise(rng, SHAPE, grain * 2**k, stretch) for k in range(3)) / 1.7
    return np.float32(colour) * (1 + amount * noise[..., None])


def swan(sketch, neck_turn, plumpness):
    """A relative of the sketch, with its neck bent and its body deeper or shallower."""
    points, joint = sketch.contours[0].points, np.array([232.0, 160.0])
    share = (np.clip((160 - points[:, 1]) / 50, 0, 1) * (points[:, 0] > 185) * (points[:, 1] < 160))[:, None]
    share[(points[:, 0] < 205) & (points[:, 1] > 115)] = 0
    return (points + share * (placed(points, *joint, neck_turn, origin=joint) - points)) * (1, plumpness)


def lake(sketch):
    rng, rows = np.random.default_rng(3), np.linspace(0, 1, SHAPE[0], dtype=np.float32)[:, None, None]
    image = mottled(rng, (176, 204, 228), 0.04, 25, 3)
    x = np.linspace(0, 640, 200)
    for level, colour in ((62, (96, 124, 104)), (100, (58, 92, 56))):
        crest = level + 16 * smooth_noise(rng, (2, 200), 22)[0] + 3 * smooth_noise(rng, (2, 200), 2)[0]
        paste(image, np.r_[np.c_[x, crest], [[640, 200], [0, 200]]], mottled(rng, colour, 0.2, 2))
    water = mottled(rng, (70, 112, 140), 0.16, 1.6, 9) * (1.15 - 0.4 * rows)
    paste(image, np.array([[0, 142], [640, 150], [640, 480], [0, 480.0]]), water)
    for cx, cy, radius in ((60, 170, 42), (120, 182, 24), (585, 440, 70), (500, 462, 38)):
        rock = shapes.blob(rng)[0] * radius + (cx, cy)
        paste(image, rock, mottled(rng, (122, 114, 104), 0.16, 2.5))
    for cx, cy, scale, angle, turn, plump, colour in (
        (300, 175, 0.42, 3, 12, 0.9, (226, 226, 220)),
        (495, 255, 0.72, -4, -22, 1.0, (52, 48, 52)),
        (200, 340, 1.05, 2, 18, 0.92, (240, 238, 230)),
    ):
        outline = placed(swan(sketch, turn, plump), cx, cy, angle, scale)
        shade = 1 - 0.3 * np.clip((rows * SHAPE[0] - cy) / (110 * scale), 0, 1) ** 2
        paste(image, outline, mottled(rng, colour, 0.035, 2, 5) * shade)
    for _ in range(34):
        reed = shapes.limb(
            np.array([rng.uniform(0, 130), 490]),
            rng.normal(-1.55, 0.15),
            rng.uniform(70, 190),
            (2.6, 0.6),
            rng.normal(0, 0.4),
        )
        paste(image, reed[0], np.array([112, 128, 58]) * rng.uniform(0.6, 1.3))
    return exposed(image)


def tray():
    """Four good brackets, one with a bent tab, and one whose tab is missing."""
    rng = np.random.default_rng(1)
    image, bent = mottled(rng, (58, 66, 74), 0.1, 1.5), BRACKET.copy()
    bent[3:5] = placed(BRACKET[3:5], 110, 42.5, 22, origin=np.array([110, 42.5]))
    parts = [BRACKET, bent, BRACKET, BRACKET, np.delete(BRACKET, [3, 4], axis=0), BRACKET]
    for k, (part, angle) in enumerate(zip(parts, (12, -40, 155, 80, 200, -105), strict=True)):
        outline = placed(part, 112 + 208 * (k % 3), 122 + 236 * (k // 3), angle, origin=np.array([80, 60]))
        paste(image, outline, mottled(rng, (188, 184, 170), 0.035, 1.2, 14))
    return exposed(image)


def inspection():
    """What one bracket of the tray teaches, beside the differences of all six."""
    photo = np.array(Image.open(HERE / "tray.jpg"))
    Image.fromarray(photo[40:204, 14:210]).save(HERE / "bracket.png")
    sketch = sd.Sketch.from_example(HERE / "bracket.png")
    found = sd.Detector({"bracket": sketch}, rigid=True, rotation=180, scale=1).detect(photo)
    taught = cv2.resize(draw_edges(sketch.example), (392, 328), interpolation=cv2.INTER_AREA)
    taught = np.pad(taught, ((76, 76), (0, 20), (0, 0)), constant_values=255)
    picture = np.hstack([taught, sd.draw(photo, found, differences=True)])
    Image.fromarray(picture).save(PICTURES / "tray.jpg", quality=88)


def main():
    PICTURES.mkdir(exist_ok=True)
    sketch = sd.Detector(HERE / "swan.svg").sketches["swan"][0]
    Image.fromarray(lake(sketch)).save(HERE / "lake.jpg", quality=88)
    Image.fromarray(tray()).save(HERE / "tray.jpg", quality=92)
    inspection()


if __name__ == "__main__":
    main()
