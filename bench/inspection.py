"""Differences on circuit boards and on rendered parts: `python -m bench.inspection [SEED]`."""

import json
import sys
import time

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import box_iou
from sketchdet_native.io.photo import read_photo
from tests.rendering import FLAWS, gear_photo, gear_sketch, reshot, through

from .data import DATA

BOARDS = DATA / "factory/boards"
GOOD_PARTS, FLAWED_PARTS = 200, 25


def boxes_in_shot(boxes, homography):
    corners = [through(homography, np.array(box)[[(0, 1), (2, 1), (2, 3), (0, 3)]]) for box in boxes]
    return [np.r_[own.min(axis=0), own.max(axis=0)] for own in corners]


def boards(rng):
    faults, rows, sound_false = json.loads((BOARDS / "faults.json").read_text()), [], []
    for board in ("10", "04"):
        detector = sd.Detector(
            sd.Sketch.from_example(BOARDS / f"{board}.jpg"), rigid=True, scale=1, threads=1
        )
        for name in [f"{board}.jpg"] * 3 + [name for name in faults if name.startswith(board)]:
            shot, homography = reshot(read_photo(BOARDS / name), rng, rng.uniform(-10, 10))
            start = time.process_time()
            (found,) = detector.detect(shot)
            middle = time.process_time()
            boxes = [each.box for each in found.differences]
            times = (middle - start, time.process_time() - middle)
            if name not in faults:
                sound_false.append(len(boxes))
                continue
            touching = box_iou(boxes, boxes_in_shot(faults[name], homography)) > 0
            rows.append(
                (touching.any(axis=0).sum(), len(faults[name]), (~touching.any(axis=1)).sum(), *times)
            )
    reported, count, false, finding, comparing = np.array(rows).T
    print(
        f"boards: {reported.sum():.0f} of {count.sum():.0f} faults reported, {false.sum():.0f} false on "
        f"{len(rows)} boards, "
        f"{sum(sound_false)} on {len(sound_false)} sound shots; finding {np.median(finding) * 1e3:.0f} "
        f"ms, comparing {np.median(comparing) * 1e3:.0f} ms"
    )


def parts(rng):
    detector = sd.Detector(gear_sketch(), rigid=True, rotation=180, scale=1, threads=1)
    false = sum(len(detector.detect(gear_photo(rng)[0])[0].differences) for _ in range(GOOD_PARTS))
    print(f"{GOOD_PARTS} good gears: {false} differences")
    for flaw, kind in FLAWS.items():
        right = 0
        for _ in range(FLAWED_PARTS):
            image, (x, y) = gear_photo(rng, flaw)
            found = detector.detect(image)[0].differences
            right += [
                (each.kind, box_iou(each.box, (x - 3, y - 3, x + 3, y + 3)).item() > 0) for each in found
            ] == [(kind, True)]
        print(f"{flaw}: {right} of {FLAWED_PARTS} give that one difference, as {kind!r}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    generator = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    parts(generator)
    boards(generator)
