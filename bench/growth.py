"""How time and memory grow with the job: `python -m bench.growth`. Memory needs Linux."""

import multiprocessing
import re
from pathlib import Path

import cv2
import numpy as np

import sketchdet_native as sd
from tests.rendering import BRACKET, exposed, paste, placed, polygon_sketch

from .data import PHOTOS, colour_photo, ethz_sketches, silhouettes
from .timing import timed, to_outlines

CALLS = 10_000  # Memory is compared after 100 calls and after this many, to show a leak.


def photos(count: int = 8) -> list[np.ndarray]:
    """Cluttered photos, which were not used to tune the speed."""
    return [colour_photo(path) for path in sorted((PHOTOS / "kitchen/images").iterdir())[:: 200 // count]]


def ms(images: list[np.ndarray], sketches, mask=None, **options) -> float:
    """The median milliseconds from pixels to outlines, on one thread."""
    detector = sd.Detector(sketches, threads=1, **options)
    return 1e3 * float(np.median([timed(to_outlines, detector, image, mask=mask)[0] for image in images * 2]))


def gear(teeth: int) -> sd.Sketch:
    turn = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    return polygon_sketch(np.c_[np.cos(turn), np.sin(turn)] * (100 + 22 * np.sin(teeth * turn))[:, None])


def patterns() -> dict[str, np.ndarray]:
    y, x = np.mgrid[:480, :640]
    return {
        "noise": np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8),
        "checkerboard": np.uint8((x // 16 + y // 16) % 2 * 255),
        "grid": np.uint8((x % 10 < 2) | (y % 10 < 2)) * np.uint8(255),
    }


def times() -> None:
    images, swan = photos(), ethz_sketches()["swan"]
    shapes = [sd.Sketch.from_picture(path) for path in silhouettes()[:10]]
    corner = np.zeros((480, 640), bool)
    corner[:120, :160] = True
    rows = {
        "Pixels, default sizes": {
            f"{640 * k}x{480 * k}": ms([cv2.resize(i, None, fx=k, fy=k) for i in images[:4]], swan)
            for k in (1, 2, 4)
        },
        "Pixels, sizes 80 to 320": {
            f"{640 * k}x{480 * k}": ms([np.tile(i, (k, k, 1)) for i in images[:4]], swan, size=(80, 320))
            for k in (1, 2, 4)
        },
        "Sketches": {count: ms(images, {str(k): shapes[k] for k in range(count)}) for count in (1, 3, 10)},
        "Teeth of a gear": {teeth: ms(images, gear(teeth)) for teeth in (4, 12, 40)},
        "Rotation": {f"±{angle}°": ms(images, swan, rotation=angle) for angle in (0, 15, 60, 180)},
        "Clutter": {
            "photo": ms(images, swan),
            **{name: ms([image] * 3, swan) for name, image in patterns().items()},
        },
        "Mask, sizes 80 to 160": {
            name: ms(images, swan, mask, size=(80, 160))
            for name, mask in (("none", None), ("1/16 of the area", corner))
        },
    }
    print("\n| Grows with | ms |\n|---|---|")
    for name, row in rows.items():
        print(f"| {name} | " + "; ".join(f"{key}: {value:.1f}" for key, value in row.items()) + " |")


def _megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _baseline() -> float:
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    return _megabytes("VmRSS")


def usual_memory() -> None:
    images, sketch, before = photos(), ethz_sketches()["swan"], _baseline()
    detector, held = sd.Detector(sketch, threads=1), []
    for call in range(CALLS):
        to_outlines(detector, images[call % len(images)])
        if call in (100, CALLS - 1):
            held.append(_megabytes("VmRSS") - before)
    print(
        f"640x480: peak {_megabytes('VmHWM') - before:.0f} MB; "
        f"{held[0]:.1f} MB held after 100 calls, {held[1]:.1f} after {CALLS}"
    )


def large_memory() -> None:
    rng, image = np.random.default_rng(0), np.full((3872, 5164, 3), 90, np.float32)
    places = np.array([(x, y) for x in range(100, 5100, 250) for y in range(100, 3800, 370)]) + rng.uniform(
        -80, 80, (200, 2)
    )
    for x, y in places:
        paste(image, placed(BRACKET, x, y, scale=0.12), (220, 180, 60))
    image = exposed(image)
    before = _baseline()
    seconds, found = timed(sd.Detector(polygon_sketch(BRACKET), size=(24, 100), threads=1).detect, image)
    hits = sum(any(np.hypot(d.pose.x - x, d.pose.y - y) < 3 for d in found) for x, y in places)
    print(
        f"20 megapixels, 200 parts of 24 px: {len(found)} detections, {hits} right, "
        f"{seconds:.1f} s, peak {_megabytes('VmHWM') - before:.0f} MB beside the photo"
    )


def main() -> None:
    times()
    for measure in (usual_memory, large_memory):
        process = multiprocessing.get_context("spawn").Process(target=measure)
        process.start()
        process.join()


if __name__ == "__main__":
    main()
