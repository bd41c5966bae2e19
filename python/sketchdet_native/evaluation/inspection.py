"""Scores an inspection on frames that are known to be good or bad."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..detect.batch.inputs import Images, Item, items
from ..detect.batch.query import Query
from ..detect.options import DEFAULT_MIN_SCORE
from ..errors import InputError, OptionError

if TYPE_CHECKING:
    from ..detect.detector import Detector

TOLERANCES = (0.5, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0)


class Judged(NamedTuple):
    """A frame, and the greatest anomaly of its parts: infinite for none, or not as many as expected."""

    image: str
    frame: int | None
    is_good: bool
    anomaly: float


def judge_frames(
    detector: "Detector",
    good: Images,
    bad: Images,
    *,
    expect: int | None = None,
    min_score: float = DEFAULT_MIN_SCORE,
) -> Iterator[Judged]:
    """`good` and `bad` are as the images of `Detector.detect_many`. An unreadable one raises its error."""
    if not detector.rigid:
        raise OptionError("differences: need an exact match, from a detector with rigid=True (--rigid)")
    query = Query(detector, min_score, inspect=True)

    def judge(task: tuple[Item, bool], threads: int) -> Judged:
        result = query.search(task[0], threads)[0]
        if result.error:
            raise result.error
        anomalies = [part.anomaly for part in (*result.detections, *result.unlisted)]
        return Judged(
            result.image,
            result.frame,
            task[1],
            max(anomalies, default=math.inf) if expect in (None, len(anomalies)) else math.inf,
        )

    tasks = (
        (item, is_good)
        for images, is_good in ((good, True), (bad, False))
        for item in items(images, plane=detector.plane)
    )
    return query.spread(judge, tasks)


def anomalies_of(frames: Sequence[Judged]) -> tuple[Floats, Floats]:
    """Those of the good frames and those of the bad ones, in order."""
    good, bad = (
        np.sort([frame.anomaly for frame in frames if frame.is_good == wanted]) for wanted in (True, False)
    )
    if not len(good) or not len(bad):
        raise InputError(f"{'bad' if len(good) else 'good'}: there is no frame")
    return good, bad


def error_rates(good: Floats, bad: Floats, tolerance: float) -> tuple[float, float]:
    """The share of the good frames that fail, and that of the bad ones that pass."""
    return float(np.mean(good > tolerance)), float(np.mean(bad <= tolerance))


def auroc(good: Floats, bad: Floats) -> float:
    """The chance that a bad frame has a greater anomaly than a good one. A tie counts half."""
    below = sum(np.sort(good).searchsorted(bad, side).sum() for side in ("left", "right"))
    return float(below / (2 * len(good) * len(bad)))


def inspection_report(frames: Sequence[Judged], tolerances: Iterable[float] = TOLERANCES) -> dict[str, Any]:
    """What `sketchdet eval --good --bad --json` prints. An infinite anomaly is None."""

    def finite(anomaly: float) -> float | None:
        return float(anomaly) if math.isfinite(anomaly) else None

    good, bad = anomalies_of(frames)
    return {
        "good": len(good),
        "bad": len(bad),
        "auroc": auroc(good, bad),
        "greatest_good": finite(good[-1]),
        "least_bad": finite(bad[0]),
        "tolerances": [
            dict(
                zip(
                    ("tolerance", "good_failed", "bad_passed"),
                    (tolerance, *error_rates(good, bad, tolerance)),
                    strict=True,
                )
            )
            for tolerance in sorted(set(tolerances))
        ],
        "frames": [
            {
                "image": image,
                **({} if number is None else {"frame": number}),
                "good": is_good,
                "anomaly": finite(anomaly),
            }
            for image, number, is_good, anomaly in frames
        ],
    }
