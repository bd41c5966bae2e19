"""What each stage earns, by leaving it out: `python -m bench.ablation`. It prints a table in Markdown."""

from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import numpy as np

from sketchdet_native.backends.structs import Fits, Reviews
from sketchdet_native.backends.tuning import REVIEW
from sketchdet_native.detect.stages import chain as chains
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.fits import standing
from sketchdet_native.detect.template import limbs
from sketchdet_native.evaluation import report

from . import articulation
from .accuracy import run_suite


def proposals_alone(chain: Chain, region) -> Fits:
    """The sketch as the dense scan placed it, with the scan's score. Each detector has one sketch."""
    starts, outline = chain.propose(np.array([chain.effort.traced]), region), chain.models[0].layout.outline
    maps = starts.poses[:, None, :, :2] @ starts.bends + starts.poses[:, None] * (0, 0, 1)
    points = np.einsum(
        "npij,pj->npi", maps[:, outline.part], np.c_[outline.points, np.ones(len(outline.part))]
    )
    boxes, seen = np.c_[points.min(axis=1), points.max(axis=1)], np.ones(points.shape[:2], bool)
    fits = Fits(
        starts.sketch, starts.scores, starts.scores - 2, boxes, starts.poses, maps, points, seen, seen, seen
    )
    return fits.take(standing(fits, chain.kernels))


@contextmanager
def scan_alone():
    with (
        patch.object(Chain, "run", proposals_alone),
        patch.object(Chain, "review", lambda chain, fits, _: Reviews(fits.log_odds, fits.boxes, None, None)),
    ):
        yield


LEFT_OUT = {
    "Nothing": nullcontext(),
    "Limbs in the scan": patch.object(limbs, "SHORTEST_LIMB", np.inf),
    "The figure network": patch.object(
        chains, "REVIEW", REVIEW._replace(figure_weight=0, close_fit_log_odds=-99)
    ),
    "Agreement between fits": patch.object(chains, "REVIEW", REVIEW._replace(agreement_weight=0)),
    "The paper's matcher": patch.object(Chain, "match_parts", lambda chain, starts: starts.bends),
    "All but the scan": scan_alone(),
}


def main() -> None:
    cases = articulation.cases()
    print("| Left out | Everyday | ETHZ doodles | Articulated | Limb angle |\n" + "|---" * 5 + "|")
    for name, change in LEFT_OUT.items():
        with change:
            rates = [
                100 * report(run_suite(s))["mean"]["detection_rate"]["0.4"]
                for s in ("Everyday", "ETHZ doodles")
            ]
            bent = articulation.measure(cases)
        cells = [
            name,
            *(f"{rate:.1f}" for rate in (*rates, bent["found"])),
            f"{bent['limb angle error']:.1f}°",
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
