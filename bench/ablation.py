"""What each stage adds: `python -m bench.ablation`. Each row swaps the search for a shorter one."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from sketchdet_native.backends.structs import Fits
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.fits import standing
from sketchdet_native.evaluation import report

from . import articulation
from .accuracy import run_suite


def proposals_alone(chain: Chain, region) -> Fits:
    """The sketch as the dense scan placed it, with the scan's score. Each detector has one sketch."""
    starts = chain.propose(np.array([chain.effort.traced]), region)
    poses = starts.poses
    points = (poses[:, :, :2] @ chain.models[0].layout.outline.points.T + poses[:, :, 2:]).swapaxes(1, 2)
    boxes, seen = np.c_[points.min(axis=1), points.max(axis=1)], np.ones(points.shape[:2], bool)
    fits = chain.fit(starts)._replace(
        log_odds=starts.scores, boxes=boxes, poses=poses, traced=points, seen=seen
    )
    fits.part_maps[:] = poses[:, None]
    return fits.take(standing(fits, chain.kernels))


def traced(chain: Chain, region, verified: bool) -> Fits:
    starts = chain.propose(np.array([chain.effort.traced]), region)
    fits = chain.fit(starts)
    if not verified:
        fits = fits._replace(log_odds=np.where(np.isfinite(fits.log_odds), starts.scores, -np.inf))
    return fits.take(standing(fits, chain.kernels))


def matched_once(chain: Chain, region, run=Chain.run) -> Fits:
    chain.effort = replace(chain.effort, restarted=0)
    return run(chain, region)


SEARCHES = {
    "proposals": proposals_alone,
    "+ tracing": lambda chain, region: traced(chain, region, verified=False),
    "+ verification": lambda chain, region: traced(chain, region, verified=True),
    "+ part matching": matched_once,
    "+ restarts": Chain.run,
}


def main() -> None:
    cases = articulation.cases()
    print("| Stages | ETHZ at 0.1 | INRIA at 0.1 | Doodles at 0.4 | Outlines | Articulated | Limb angle |")
    print("|---" * 7 + "|")
    for name, run in SEARCHES.items():
        with patch.object(Chain, "run", run):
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
