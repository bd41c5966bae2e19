"""Among many sketches, picks the few that are worth a full search of a view.

It is a cascade of three tests, each slower than the last: a quick scan of the unbent sketch, the full scan of
the sizes and sectors that pass, and a short trace of the proposals that pass. No test compares one sketch
with another, so a view may hold any number of them. `python -m bench.labels` checks the numbers.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from ...backends.structs import Region
from ...backends.tuning import SCAN
from .chain import Chain

MOST_UNSCREENED = 20  # A detector with no more sketches than this searches for each in full.
LEAST_SCREENED_SCORE = 0.5  # The tests are set for sure detections, so a lower `min_score` skips them.
SHORT_TRACE_REACHES = (0.08, 0.035)  # In place of `Effort.reaches`.
# A sketch passes if a short trace has higher log odds than this. The full search and the review can still
# lift such a fit above 0.
LEAST_LOG_ODDS = -2.9
# A scan passes if its score exceeds what chance would give. That is estimated as a weighted sum of the
# sketch's mean quick score in this view, and of its score offset. These are the two weights...
DRAWN_WEIGHTS = (0.5, 0.035)  # ...for the quick scan...
PROPOSAL_WEIGHTS = (0.32, 0.049)  # ...and for the full one.


def screen(chain: Chain, region: Region) -> None:
    """Removes from the chain the scans of the models that fail a test."""
    if chain.effort.screening_margins is None:
        return
    drawn_margin, proposal_margin = chain.effort.screening_margins
    scans, templates = chain.scans, tuple(model.templates for model in chain.models)
    drawn = chain.kernels.scores_as_drawn(templates, chain.layers, scans, SCAN, chain.threads)
    means = np.bincount(scans.sketch, drawn) / np.bincount(scans.sketch)
    predictors = np.c_[means, [model.score_offset for model in chain.models]]

    quick = copy(chain)
    quick.made = []
    quick.effort = replace(chain.effort, reaches=SHORT_TRACE_REACHES)
    quick.scans = scans.take(drawn > (predictors @ DRAWN_WEIGHTS)[scans.sketch] + drawn_margin)
    starts = quick.propose(quick.first_counts(), region)
    fits = quick.fit(
        starts.take(starts.scores > (predictors @ PROPOSAL_WEIGHTS)[starts.sketch] + proposal_margin)
    )
    chain.scans = scans.take(np.isin(scans.sketch, fits.sketch[fits.log_odds > LEAST_LOG_ODDS]))
