"""How long after its `timeout=` a call ends: `python -m bench.timeout`.

It uses wall-clock time. Other programs can only add to that, so each limit gets the best of a few tries.
"""

import contextlib
import math
import time

import cv2
import numpy as np

import sketchdet_native as sd

from .data import DATA, PHOTOS, background, background_paths, colour_photo, ethz_sketches, silhouettes
from .timing import timed

LIMITS = 24  # This many timeouts are tried, spread over the length of the whole call.
TRIES = 4
PROMPT_S = 0.003  # A call that ends this soon after its limit is not tried again.


def lateness(detector: sd.Detector, image: np.ndarray, limit: float, **options) -> float:
    least = math.inf
    for _ in range(TRIES):
        start = time.perf_counter()
        with contextlib.suppress(TimeoutError):
            detector.detect(image, timeout=limit, **options)
        if (least := min(least, time.perf_counter() - start - limit)) < PROMPT_S:
            break
    return least


def jobs():
    """Yields each job's name, detector, photo and options for `detect`."""
    photo, swan = background(0, background_paths()), ethz_sketches()["swan"]
    large = cv2.resize(np.tile(photo, (4, 4, 1)), (5472, 3648))
    one = sd.Detector(swan, threads=1)
    yield "One sketch", one, photo, {}
    yield "20 megapixels", one, large, {}
    yield "20 megapixels, with a mask", one, large, {"mask": large[..., 0] > 100}
    yield "Own edges", one, photo, {"edges": cv2.Canny(photo, 50, 100)}
    yield "20 megapixels, with own edges", one, large, {"edges": cv2.Canny(large, 50, 100)}
    yield "Sizes 200 to 800 in those", sd.Detector(swan, size=(200, 800), threads=1), large, {}
    yield "70 labels", sd.Detector({p.stem: p for p in silhouettes()}, threads=1), photo, {"min_score": 0}
    yield "Rigid, drawn and absent", sd.Detector(swan, rigid=True, rotation=180, threads=1), photo, {}
    for name in ("washers", "coils"):
        example = next((DATA / "factory/examples" / name).iterdir())
        image = colour_photo(next((DATA / "factory/images").glob(f"{name}.*")))
        yield f"Rigid, {name}", sd.Detector(example, rigid=True, rotation=180, threads=1), image, {}
    symbols = {path.stem: path for path in sorted((PHOTOS / "floorplans/examples").rglob("*.png"))[:4]}
    plan = colour_photo(min((PHOTOS / "floorplans/images").iterdir()))
    yield "Rigid, a floor plan", sd.Detector(symbols, rigid=True, rotation=180, threads=1), plan, {}


def main() -> None:
    print("\n| Job | Whole call, ms | Latest end after the limit, ms |\n|---|---|---|")
    for name, detector, image, options in jobs():
        detector.detect(image, **options)
        whole = timed(detector.detect, image, **options)[0]
        limits = whole * np.linspace(0.02, 1, LIMITS) ** 2
        late = max(lateness(detector, image, limit, **options) for limit in limits)
        print(f"| {name} | {1e3 * whole:.0f} | {1e3 * late:.1f} |", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    main()
