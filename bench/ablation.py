"""What each stage adds: `python -m bench.ablation`. Each row swaps the search for a shorter one."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from sketchdet_native.detect.stages.candidates import Candidates, suppress
from sketchdet_native.detect.stages.search import Search
from sketchdet_native.evaluation import report

from . import articulation
from .accuracy import run_suite


def proposals_alone(search: Search, region) -> Candidates:
    """The sketch as the dense scan placed it, with the scan's score."""
    _, poses, scores = search.propose(region, search.effort.traced)
    layout = search.model.layout
    points = (poses[:, :, :2] @ layout.outline.points.T + poses[:, :, 2:]).swapaxes(1, 2)
    boxes, parts = (
        np.c_[points.min(axis=1), points.max(axis=1)],
        poses[:, None].repeat(len(layout.parents), 1),
    )
    fits = Candidates(scores, boxes, poses, parts, points, np.ones(points.shape[:2], bool), scores)
    return fits.take(suppress([fits], search.view.kernels))


def traced(search: Search, region, verified: bool) -> Candidates:
    starts = search.propose(region, search.effort.traced)
    fits = search.trace(search.model.tracer, starts)
    if not verified:
        fits = fits._replace(log_odds=np.where(np.isfinite(fits.log_odds), starts.scores, -np.inf))
    return fits.take(suppress([fits], search.view.kernels))


def matched_once(search: Search, region, run=Search.run) -> Candidates:
    search.effort = replace(search.effort, restarted=0)
    return run(search, region)


SEARCHES = {
    "proposals": proposals_alone,
    "+ tracing": lambda search, region: traced(search, region, verified=False),
    "+ verification": lambda search, region: traced(search, region, verified=True),
    "+ part matching": matched_once,
    "+ restarts": Search.run,
}


def main() -> None:
    cases = articulation.cases()
    print("| Stages | ETHZ at 0.1 | INRIA at 0.1 | Doodles at 0.4 | Outlines | Articulated | Limb angle |")
    print("|---" * 7 + "|")
    for name, run in SEARCHES.items():
        with patch.object(Search, "run", run):
            ethz, inria, doodles, weizmann = (
                report(run_suite(s))["mean"] for s in ("ETHZ", "INRIA horses", "Doodles", "Weizmann horses")
            )
            limbs = articulation.measure(cases)
        rates = [100 * f["detection_rate"][at] for f, at in ((ethz, "0.1"), (inria, "0.1"), (doodles, "0.4"))]
        outlines = f"{weizmann['outline_coverage']:.2f}, {weizmann['outline_precision']:.2f}"
        cells = [name, *(f"{rate:.1f}" for rate in rates), outlines, f"{limbs['found']:.1f}"]
        print("|", " | ".join(cells), f"| {limbs['limb angle error']:.1f}° |", flush=True)


if __name__ == "__main__":
    main()
