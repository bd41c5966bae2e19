"""Searches a tile at several working sizes. Chance fits come and go with the size, and an object's stay."""

import math
from collections.abc import Sequence

import numpy as np

from ...backends.structs import Fits, Region
from ...backends.tuning import REVIEW
from .chain import Chain
from .fits import concatenate, in_photo

KEPT_SHARE = 0.2  # Of its log odds, that other views cannot take from a sure fit: more effort finds no less.


def search_together(chain: Chain, others: Sequence[Chain], region: Region) -> Fits:
    """The fits of all views, in the first one's pixels, with the mean log odds of those that can tell."""
    found, scales = [chain.run(region)], [other.view.scale / chain.view.scale for other in others]
    for other, scale in zip(others, scales, strict=True):
        found.append(in_photo(other.run(region._replace(cell_px=region.cell_px * scale)), scale, (0, 0)))
        chain.made.append(in_photo(concatenate(other.made), scale, (0, 0)))
    chain.prior = -REVIEW.agreement_weight * math.log(len(found))  # So many times more fits can agree.
    fits = chain.rivals(concatenate(found))
    opinions = (other.second_opinion(fits, scale) for other, scale in zip(others, scales, strict=True))
    log_odds = np.stack([fits.log_odds, *opinions])
    floor = np.where(fits.log_odds >= 0, KEPT_SHARE * fits.log_odds, -np.inf)
    return fits._replace(log_odds=np.maximum(log_odds.mean(axis=0, where=np.isfinite(log_odds)), floor))
