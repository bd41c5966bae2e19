"""Correlation and LINE-2D on the factory jobs: `.peers/bin/python bench/rigid_peers.py`.

It runs in the peers' environment, without our package. Each peer is told the scale, and gets the best
threshold for the job, chosen from the true answers. Neither refines its pose, so its hit may lie three times
as far off as one of ours.
"""

import json
import time
from pathlib import Path

import cv2
import numpy as np

FACTORY = Path(__file__).resolve().parents[2] / "shared/data/factory"
SMALLEST_PX = 64  # Correlation runs on halved pictures while the crop's diagonal stays this large.
CORRELATION_DEGREES = 6  # The step between the angles that are tried.
LINE_2D_DEGREES = 4
LEAST_CORRELATION = 0.4
LINE_2D_THRESHOLD = 70  # In percent.
LINE_2D_BLOCK = (
    320  # Pictures are padded to a multiple of this many pixels, as LINE-2D crashes on some sizes.
)


def turned(picture, degrees, border):
    """The picture turned, on a canvas that holds all of it, and the 2x3 map onto that canvas."""
    height, width = picture.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    size = np.ceil(np.abs(matrix[:, :2]) @ (width, height) - 1e-6).astype(int) + 2 * border
    matrix[:, 2] += (size - (width, height)) / 2
    return cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE), matrix


def angles(rotation, step):
    return np.arange(-(rotation // step), rotation // step + (rotation < 180)) * step


def correlation(image, crops, rotation):
    """Rows of label, score, angle, x and y; and the seconds of the search."""
    start, rows = time.process_time(), []
    shrink = 2 ** max(int(np.log2(min(np.hypot(*crop.shape) for crop in crops.values()) / SMALLEST_PX)), 0)
    small, *patches = (
        cv2.resize(picture, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        for picture in (image, *crops.values())
    )
    for degrees in angles(rotation, CORRELATION_DEGREES).tolist():
        view, matrix = turned(small, -degrees, 0)
        back = cv2.invertAffineTransform(matrix) * shrink
        for label, patch in zip(crops, patches, strict=True):
            scores = cv2.matchTemplate(view, patch, cv2.TM_CCOEFF_NORMED)
            for y, x in np.argwhere(
                (scores > LEAST_CORRELATION) & (scores == cv2.dilate(scores, np.ones((5, 5))))
            ):
                rows.append(
                    (
                        label,
                        scores[y, x],
                        degrees,
                        *back @ (x + patch.shape[1] / 2, y + patch.shape[0] / 2, 1),
                    )
                )
    return rows, time.process_time() - start


def line_2d(image, crops, rotation):
    # A small crop has too few features for the default of 63, and too few pixels for its spreading.
    diagonal, templates = min(np.hypot(*crop.shape) for crop in crops.values()), {}
    gradients = cv2.linemod.ColorGradient.create(10, int(min(63, diagonal / 2.5)), 30)
    detector = cv2.linemod.Detector([gradients], (5, 8) if diagonal > 100 else (4, 4))
    for label, crop in crops.items():
        for degrees in angles(rotation, LINE_2D_DEGREES).tolist():
            view, matrix = turned(crop, degrees, 20)
            mask = cv2.warpAffine(np.full_like(crop, 255), matrix, view.shape[::-1], flags=cv2.INTER_NEAREST)
            # LINE-2D takes features only from a mask's border. With these holes, all of the mask is border.
            mask[::3, ::3] = 0
            number, (x, y, _, _) = detector.addTemplate([cv2.cvtColor(view, cv2.COLOR_GRAY2BGR)], label, mask)
            templates[label, number] = (degrees, view.shape[1] / 2 - x, view.shape[0] / 2 - y)
    padded = np.pad(image, [(0, -side % LINE_2D_BLOCK) for side in image.shape], "edge")
    start = time.process_time()
    matches = detector.match([cv2.cvtColor(padded, cv2.COLOR_GRAY2BGR)], LINE_2D_THRESHOLD)[0]
    seconds, rows = time.process_time() - start, []
    for match in matches:
        degrees, x, y = templates[match.class_id, match.template_id]
        rows.append((match.class_id, match.similarity, degrees, match.x + x, match.y + y))
    return rows, seconds


def best_tally(job, image, crops, rows):
    """The numbers of hits and of false detections, at the threshold with the fewest mistakes."""
    left, kept, hits, false, best = list(job["objects"]), np.zeros((0, 2)), 0, 0, (0, 0)
    for label, _, degrees, x, y in sorted(rows, key=lambda row: -row[1]):
        height, width = crops[label].shape
        if (np.hypot(*(kept - (x, y)).T) < 0.45 * min(height, width)).any():
            continue
        kept = np.r_[kept, [(x, y)]]
        reach = max(0.15 * np.hypot(height, width), 8)
        near = [o for o in left if o["label"] == label and np.hypot(o["x"] - x, o["y"] - y) <= reach]
        half = np.abs(cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]) @ (width, height) / 2
        if near:
            left.remove(near[0])
        hits += bool(near)
        false += not near and bool((half < (x, y)).all() and (np.add((x, y), half) < image.shape[::-1]).all())
        best = max(best, (hits, false), key=lambda tally: tally[0] - tally[1])
        if false > len(job["objects"]):
            break
    return best


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for job in json.loads((FACTORY / "cases.json").read_text()):
        image = cv2.imread(FACTORY / job["image"], cv2.IMREAD_GRAYSCALE)
        crops = {
            path.stem: cv2.imread(path, cv2.IMREAD_GRAYSCALE)
            for path in sorted((FACTORY / "examples" / job["name"]).iterdir())
        }
        for peer in (correlation, line_2d):
            rows, seconds = peer(image, crops, job["rotation"])
            hits, false = best_tally(job, image, crops, rows)
            print(
                f"{job['name']:10} {peer.__name__:11} {hits}/{len(job['objects'])}, {false} false, "
                f"{seconds * 1e3:.0f} ms",
                flush=True,
            )
