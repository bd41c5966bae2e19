"""Fits the exact matcher's score from a clean start: `python -m training.exact.train`.

Each round searches all jobs with the weights so far, and fits new weights to the fits that were judged. The
last table is the check: each group of jobs is scored by weights that were fitted without it.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from multiprocessing import get_context
from pathlib import Path

import click
import cv2
import numpy as np

from bench.data import background_paths, colour_photo, fitted
from sketchdet_native.backends.structs import ScoreWeights
from sketchdet_native.detect.exact import settings
from training import manifest

from . import marks, parts, real
from .examples import Examples, examples_of
from .jobs import Job
from .network import fit_score, log_odds, starting_weights

WEIGHTS = settings.DATA / "exact_score.npz"
ROUNDS = 2  # Of searching and fitting.
# An example's importance is its weight in the loss. A right fit in a generated scene has an importance of 1.
LOSER_IMPORTANCE = 0.2  # The factor on that of a wrong fit that lost its edges to another match.
# The importance of a wrong fit, by the kind of generated job. Most are below 1, because generated scenes hold
# far more look-alikes than real ones do. On a screen nothing is hidden or varies, so a look-alike there is
# plainly wrong. A bare drawn outline can hardly be told from a look-alike.
WRONG_IMPORTANCE = {
    "screens": 1,
    "fixtures": 0.15,
    "sheets": 0.7,
    "regions": 0.5,
    "crops": 0.5,
    "masks": 0.4,
    "drawings": 0.12,
}
REAL_IMPORTANCE = 500  # The objects of each group of real photos have this importance together.
MOST_BOOST = 3  # But no example of a small group has more than this.
EASY_LOG_ODDS = -7  # A wrong fit below this is easy to reject.
EASY_STEP = 8  # Only one easy fit in so many is used, with so many times the importance.


def generated_jobs(seed: int) -> Iterable[Job]:
    photos = [fitted(colour_photo(path), 480, 360) for path in background_paths()[1::2]]
    busy = [photo for photo in photos if min(photo.shape[:2]) > 200]
    makers = [
        (lambda rng: parts.part_job(rng, busy), 600),
        (lambda rng: parts.region_job(rng, busy), 90),
        (marks.screen_job, 160),
        (marks.sheet_job, 90),
        (parts.fixture_job, 130),
    ]
    for kind, (make, count) in enumerate(makers):
        for number in range(count):
            try:
                yield make(np.random.default_rng([seed, kind, number]))
            except ValueError:  # Its example is blank.
                continue


def _search(job: Job) -> tuple[str, Examples]:
    cv2.setNumThreads(1)
    with warnings.catch_warnings(action="ignore"):
        return job.group, examples_of(job)


def collect(jobs: Iterable[Job]) -> dict[str, Examples]:
    """Searches the jobs in new processes, which load the weights as they are now. Gives examples by group."""
    groups = defaultdict(list)
    with get_context("spawn").Pool() as pool:
        for group, examples in pool.imap(_search, jobs):
            groups[group].append(examples)
    return {
        group: Examples(
            *map(np.concatenate, (columns := list(zip(*rows, strict=True)))[:3]), *map(sum, columns[3:])
        )
        for group, rows in groups.items()
    }


def fitted_to(groups: dict[str, Examples], earlier: ScoreWeights, seed: int) -> ScoreWeights:
    rows = []
    for name, (cues, is_right, has_won, objects, _) in groups.items():
        weight = np.full(len(cues), min(REAL_IMPORTANCE / objects, MOST_BOOST))
        if name.startswith("generated"):
            weight = np.where(is_right, 1, WRONG_IMPORTANCE[name.split()[1]])
        is_easy = ~is_right & (log_odds(earlier, cues) < EASY_LOG_ODDS)
        kept = ~is_easy | (np.arange(len(cues)) % EASY_STEP == 0)
        rows.append(
            (
                cues[kept],
                is_right[kept],
                (
                    weight
                    * np.where(is_easy, EASY_STEP, 1)
                    * np.where(is_right | has_won, 1, LOSER_IMPORTANCE)
                )[kept],
            )
        )
    return fit_score(*map(np.concatenate, zip(*rows, strict=True)), seed)


def summary(name: str, examples: Examples, weights: ScoreWeights) -> str:
    counts = examples.is_right | examples.has_won
    odds, is_right = log_odds(weights, examples.cues[counts]), examples.is_right[counts]
    hits, false = np.sum(odds[is_right] >= 0), np.sum(odds[~is_right] >= 0)
    one_false_a_shot = np.r_[np.sort(odds[~is_right])[::-1], np.full(examples.shots + 1, -np.inf)][
        examples.shots
    ]
    return (
        f"{name:22} {examples.objects:4} objects, {is_right.sum():4} fitted, {hits:4} found, "
        f"{false:3} false: F1 {200 * hits / (hits + false + examples.objects):5.1f}; "
        f"at one false a photo {100 * np.sum(odds[is_right] > one_false_a_shot) / examples.objects:5.1f}%"
    )


def save(weights: ScoreWeights, path: Path = WEIGHTS) -> None:
    np.savez(path, **{name: np.float32(value) for name, value in weights._asdict().items()})


@click.command(help=__doc__)
@click.option("--seed", default=0)
def main(seed: int) -> None:
    jobs = [*(job for source in real.SOURCES for job in source()), *generated_jobs(seed)]
    save(weights := starting_weights())
    for _ in range(ROUNDS):
        groups = collect(jobs)
        save(weights := fitted_to(groups, weights, seed))
    manifest.record(WEIGHTS, "python -m training.exact.train", seed)
    for name, examples in groups.items():
        others = {other: rest for other, rest in groups.items() if other != name}
        print(summary(name, examples, fitted_to(others, weights, seed)), flush=True)


if __name__ == "__main__":
    main()
