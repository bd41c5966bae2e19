"""The network's F-score beside Canny's, and its steadiness, on BSDS500: `python -m bench.boundaries`.

A pixel counts as matched within 0.75% of the photo's diagonal of a pixel of the other side. That is the
usual tolerance, but without the one-to-one matching of the BSDS code, so figures run higher than its.
"""

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.backends import _core
from sketchdet_native.backends.constants import LOGIT_GAIN, LOGIT_ZERO
from sketchdet_native.detect.stages.weights import boundary_network

from .data import DATA, colour_photo

TOLERANCE = 0.0075
LEVELS = np.linspace(0.1, 0.95, 18)


def ours(photo: np.ndarray) -> list[np.ndarray]:
    strength = np.zeros(photo.shape[:2], np.float32)
    for contour in sd.kernels.contours(photo, threads=1):
        steps = np.arange(0, len(contour) - 0.9, 0.5)
        x, y, value = (np.interp(steps, np.arange(len(contour)), column) for column in contour.T)
        np.maximum.at(
            strength,
            (y.astype(int).clip(0, len(photo) - 1), x.astype(int).clip(0, photo.shape[1] - 1)),
            value,
        )
    return [strength > level for level in LEVELS]


def canny(photo: np.ndarray, sigma: float) -> list[np.ndarray]:
    smooth = cv2.GaussianBlur(photo, (0, 0), sigma)
    return [cv2.Canny(smooth, 0.4 * high, high, L2gradient=True) > 0 for high in LEVELS * 400 / sigma]


def near(edges: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.uint8(~edges), cv2.DIST_L2, 5) <= TOLERANCE * np.hypot(*edges.shape)


def unsteadiness(photo: np.ndarray, shift_px: int) -> float:
    """How much of the boundary map changes when the photo moves diagonally, once the map is moved back."""
    picture, maps = _core.prepare(photo, 1, *photo.shape[:2], 1), []
    for moved in (0, shift_px):
        logits = (boundary_network(_core).run(picture[moved:, moved:], 1)[..., 0] - LOGIT_ZERO) / LOGIT_GAIN
        chances = cv2.resize(1 / (1 + np.exp(-logits)), None, fx=2, fy=2)
        maps.append(chances[8 - moved : 300 - moved, 8 - moved : 300 - moved])
    return np.abs(maps[0] - maps[1]).sum() / maps[0].sum()


def main() -> None:
    methods = {
        "network": ours,
        **{f"Canny, sigma {s}": lambda photo, s=s: canny(photo, s) for s in (1.5, 2.5, 3.5)},
    }
    counts = {name: np.zeros((len(LEVELS), 4)) for name in methods}
    paths = sorted((DATA / "boundaries/val").glob("*.jpg"))
    for path in paths:
        photo, bits = colour_photo(path), cv2.imread(str(path.with_suffix(".png")), cv2.IMREAD_UNCHANGED)
        people, near_truth = sum(bits >> k & 1 for k in range(16)), near(bits > 0)
        for name, method in methods.items():
            counts[name] += [
                ((e & near_truth).sum(), e.sum(), people[near(e)].sum(), people.sum()) for e in method(photo)
            ]
    for name, (right, marked, recalled, true) in ((name, table.T) for name, table in counts.items()):
        precision, recall = right / np.maximum(marked, 1), recalled / true
        print(f"{name}: F {(2 * precision * recall / (precision + recall + 1e-9)).max():.3f} overall")
    photos = [colour_photo(path) for path in paths]
    for shift_px in (1, 2):
        change = np.mean([unsteadiness(photo, shift_px) for photo in photos])
        print(f"A shift of {shift_px} px changes {change:.1%} of the map")


if __name__ == "__main__":
    main()
