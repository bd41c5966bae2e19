"""Pass or fail on real and rendered parts, and its speed: `python -m bench.inspection [JOB...]`."""

import argparse
import json
import time

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.detect.results import corners_of
from sketchdet_native.evaluation import box_iou
from sketchdet_native.evaluation.inspection import anomalies_of, auroc, error_rates, judge_frames
from sketchdet_native.io.photo import read_photo
from tests.rendering import FLAWS, gear_photo, gear_sketch, reshot, through

from .data import DATA
from .timing import cpu_seconds

BOARDS = DATA / "factory/boards"
GOOD_PARTS, FLAWED_PARTS = 200, 25
EXAMPLE_SETS = 4  # Of each size, where the examples suffice.
TIMED_SIDE_PX = 1000  # Of the example.
TIMED_FRAMES = 20  # Good ones, and as many bad ones.


def real_job(name):
    """The examples, the detector's options, the good frames and the bad ones."""
    folder = DATA / "real" / name
    truth = json.loads((folder / "truth.json").read_text())
    good, bad = (
        [folder / row["file"] for row in truth["images"] if row["good"] == is_good]
        for is_good in (True, False)
    )
    return [folder / file for file in truth["examples"][name]], truth["options"], good, bad


def real():
    """The constants were chosen with the first set of each size."""
    print("| Part | Examples | Set | AUROC | Good failed | Bad passed |\n|---|---|---|---|---|---|")
    for name in ("transistor", "bottle"):
        examples, options, good, bad = real_job(name)
        for count in (1, 5, 20):
            for number, start in enumerate(
                range(0, len(examples), max(count, len(examples) // EXAMPLE_SETS))
            ):
                sketch = sd.Sketch.from_example(examples[start : start + count])
                detector = sd.Detector(sketch, rigid=True, threads=1, **options)
                anomalies = anomalies_of(list(judge_frames(detector, good, bad, expect=1)))
                shares = (f"{100 * share:.1f}" for share in (auroc(*anomalies), *error_rates(*anomalies, 1)))
                print(f"| {name} | {count} | {number + 1} |", " | ".join(shares), "|", flush=True)


def speed():
    """On the bottles, enlarged until the part's crop has a megapixel."""
    examples, options, good, bad = real_job("bottle")
    zoom = TIMED_SIDE_PX / len(read_photo(examples[0]))
    examples, good, bad = (
        [
            cv2.resize(read_photo(path), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
            for path in paths
        ]
        for paths in (examples, good[:TIMED_FRAMES], bad[:: len(bad) // TIMED_FRAMES])
    )
    start = time.process_time()
    detector = sd.Detector(sd.Sketch.from_example(examples), rigid=True, threads=1, **options)
    assert not detector.detect(examples[0])[0].differences
    print(f"teaching {len(examples)} examples, to the first verdict: {time.process_time() - start:.2f} s")
    for name, frames in (("good", good), ("bad", bad)):
        finding = [cpu_seconds(detector.detect, frame) for frame in frames]
        both = [cpu_seconds(lambda frame: detector.detect(frame)[0].differences, frame) for frame in frames]
        print(
            f"a {name} part: finding {np.median(finding) * 1e3:.1f} ms, "
            f"finding and judging {np.median(both) * 1e3:.1f} ms"
        )


def circuits():
    """Each scan against its own sound one. A difference is right if its middle lies in a defect's box."""
    folder, marked, defects, false = DATA / "real/circuits", 0, 0, 0
    for row in json.loads((folder / "truth.json").read_text())["images"]:
        detector = sd.Detector(
            sd.Sketch.from_example(folder / row["example"]), rigid=True, scale=1, threads=1
        )
        found = detector.detect(folder / row["file"], max_detections=1)
        boxes = np.reshape(
            [difference.box for part in found for difference in part.differences], (-1, 1, 2, 2)
        )
        middles, (lows, highs) = boxes.mean(axis=2), np.hsplit(np.array(row["defects"]), 2)
        inside = ((lows <= middles) & (middles <= highs)).all(axis=2)
        marked, defects = marked + inside.any(axis=0).sum(), defects + len(lows)
        false += (~inside.any(axis=1)).sum()
    f1 = 200 * marked / (marked + false + defects)
    print(f"circuits: {marked} of {defects} defects marked, {false} false marks, F1 {f1:.1f}")


def boxes_in_shot(boxes, homography):
    corners = [through(homography, corners_of(box)) for box in boxes]
    return [np.r_[points.min(axis=0), points.max(axis=0)] for points in corners]


def boards():
    rng = np.random.default_rng(0)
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
            boxes = [difference.box for difference in found.differences]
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


def gears():
    rng = np.random.default_rng(0)
    detector = sd.Detector(gear_sketch(), rigid=True, rotation=180, scale=1, threads=1)
    false = sum(len(detector.detect(gear_photo(rng)[0])[0].differences) for _ in range(GOOD_PARTS))
    print(f"{GOOD_PARTS} good gears: {false} differences")
    for flaw, kind in FLAWS.items():
        right = 0
        for _ in range(FLAWED_PARTS):
            image, (x, y) = gear_photo(rng, flaw)
            found = detector.detect(image)[0].differences
            right += [
                (difference.kind, box_iou(difference.box, (x - 3, y - 3, x + 3, y + 3)).item() > 0)
                for difference in found
            ] == [(kind, True)]
        print(f"{flaw}: {right} of {FLAWED_PARTS} give that one difference, as {kind!r}")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (real, circuits, boards, gears, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(jobs)}; by default all")
    chosen = parser.parse_args().jobs or list(jobs)
    if unknown := set(chosen) - set(jobs):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    cv2.setNumThreads(1)
    for job_name in chosen:
        jobs[job_name]()
