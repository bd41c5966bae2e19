"""Searches a tile at several working sizes. A real object fits at all of them, and clutter at few."""

import math
from collections.abc import Sequence

import numpy as np

from ...backends.structs import Fits, Region
from ...backends.tuning import REVIEW
from .chain import Chain
from .fits import concatenate, in_photo

# A fit with positive log odds keeps at least this share of them, whatever the other views say. So more effort
# does not find less.
KEPT_SHARE = 0.2


def search_together(chain: Chain, others: Sequence[Chain], region: Region) -> Fits:
    """The fits of all views, in the first one's pixels.

    A fit's log odds are averaged over the views in which it is large enough to judge.
    """
    found, scales = [chain.run(region)], [other.view.scale / chain.view.scale for other in others]
    for other, scale in zip(others, scales, strict=True):
        found.append(in_photo(other.run(region._replace(cell_px=region.cell_px * scale)), scale, (0, 0)))
        chain.made.append(in_photo(concatenate(other.made), scale, (0, 0)))
    # With n views, n times as many fits agree with each one. This takes that gain out of the review.
    chain.prior = -REVIEW.agreement_weight * math.log(len(found))
    fits = chain.rivals(concatenate(found))
    opinions = (other.second_opinion(fits, scale) for other, scale in zip(others, scales, strict=True))
    log_odds = np.stack([fits.log_odds, *opinions])
    floor = np.where(fits.log_odds >= 0, KEPT_SHARE * fits.log_odds, -np.inf)
    return fits._replace(log_odds=np.maximum(log_odds.mean(axis=0, where=np.isfinite(log_odds)), floor))
