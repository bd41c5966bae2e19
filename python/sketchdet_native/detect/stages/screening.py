"""Among many sketches, picks the few that are worth a full search of a view.

It is a cascade of three tests, each dearer than the last: a scan of the sketch as drawn, the full scan of
the sizes and sectors that pass, and a short trace of the proposals that pass. No test compares one sketch
with another, so a view may hold any number of them. The numbers are checked by `bench.labels`.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from ...backends.structs import Region
from ...backends.tuning import SCAN
from .chain import Chain

MOST_UNSCREENED = 20  # A detector with no more sketches than this searches for each in full.
LEAST_SCREENED_SCORE = 0.5  # The tests are set for sure detections, so a lower `min_score` skips them.
REACHES = (0.08, 0.035)  # Of the short trace, as in `Effort`.
LEAST_LOG_ODDS = -2.5  # The full search and the review can still lift such a fit above 0.
# A scan's score is judged against chance, which is a weighted sum of the sketch's mean score as drawn in this
# view and of its score offset.
DRAWN_WEIGHTS, PROPOSAL_WEIGHTS = (0.5, 0.035), (0.32, 0.049)


def screen(chain: Chain, region: Region) -> None:
    """Leaves the chain the scans of those models that pass."""
    if chain.effort.screening_margins is None:
        return
    drawn_margin, proposal_margin = chain.effort.screening_margins
    scans, templates = chain.scans, tuple(model.templates for model in chain.models)
    drawn = chain.kernels.scores_as_drawn(templates, chain.layers, scans, SCAN, chain.threads)
    means = np.bincount(scans.sketch, drawn) / np.bincount(scans.sketch)
    traits = np.c_[means, [model.score_offset for model in chain.models]]

    quick = copy(chain)
    quick.made = []
    quick.effort = replace(chain.effort, reaches=REACHES)
    quick.scans = scans.take(drawn > (traits @ DRAWN_WEIGHTS)[scans.sketch] + drawn_margin)
    starts = quick.propose(quick.first_counts(), region)
    fits = quick.fit(
        starts.take(starts.scores > (traits @ PROPOSAL_WEIGHTS)[starts.sketch] + proposal_margin)
    )
    chain.scans = scans.take(np.isin(scans.sketch, fits.sketch[fits.log_odds > LEAST_LOG_ODDS]))
