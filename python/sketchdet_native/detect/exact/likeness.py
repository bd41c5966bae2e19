"""Correlates fits with the example's tones, for objects whose fine edges vary."""

import numpy as np

from ...arrays import Floats
from ...backends.structs import EdgeFits
from .fitter import Fitter
from .poses import scales_of

# Tones move a fit from this correlation on, below this support, if they then reach this. A hidden part never
# does.
LOOSE_CORRELATION, LOOSE_SUPPORT, ALIGNED_CORRELATION = 0.75, 0.62, 0.93
OUTER_DISCOUNT = 0.02  # Of a correlation that takes in the ground, in which any blob of the size does well.


def correlate(fitter: Fitter, fits: EdgeFits) -> Floats:
    """How alike their tones are to the example's.

    A fit that is alike, but has few edges in place, is moved to where its tones fit best.
    """
    tones, freedom = fitter.model.tones, fitter.reach.freedom
    correlations = np.zeros(len(fits.poses), np.float32)
    if not tones or fitter.model.kind != "shown" or fitter.ink:
        return correlations
    levels = fitter.nearest_levels(np.rint(np.log2(scales_of(fits.poses) * tones.pixel)))
    for level in set(levels.tolist()):
        own = levels == level
        correlations[own] = tones.correlations(fitter.pyramid, level, fits.poses[own], fitter.threads)
        loose = np.flatnonzero(
            own & (correlations > LOOSE_CORRELATION) & ((fits.support < LOOSE_SUPPORT) | ~fits.complete)
        )
        if len(loose):
            poses = tones.aligned(
                fitter.pyramid,
                level,
                fits.poses[loose],
                freedom.least_scale < freedom.greatest_scale,
                fitter.threads,
            )
            better, scales = (
                tones.correlations(fitter.pyramid, level, poses, fitter.threads),
                scales_of(poses),
            )
            taken = (
                (better > np.maximum(correlations[loose], ALIGNED_CORRELATION))
                & (scales > 0.98 * freedom.least_scale)
                & (scales < 1.02 * freedom.greatest_scale)
            )
            fits.poses[loose[taken]], correlations[loose[taken]] = poses[taken], better[taken]
        doubtful = np.flatnonzero(own & (correlations < ALIGNED_CORRELATION - OUTER_DISCOUNT))
        if len(doubtful) and (outer := fitter.model.outer_tones):
            with_ground = outer.correlations(fitter.pyramid, level, fits.poses[doubtful], fitter.threads)
            correlations[doubtful] = np.maximum(correlations[doubtful], with_ground - OUTER_DISCOUNT)
    return correlations
