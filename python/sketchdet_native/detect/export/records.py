"""How results are rounded and written in the lines that `--json` prints."""

import json
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ...arrays import Floats

Record: TypeAlias = dict[str, Any]

# Decimals that are kept. A pose's scale and matrix are not rounded, since they may be of any magnitude.
PLACE_DECIMALS = 3
CONTOUR_DECIMALS = 2
SCORE_DECIMALS = 6


def rounded_contours(contours: Iterable[Floats]) -> list[list[list[float]]]:
    return [np.round(points.astype(float), CONTOUR_DECIMALS).tolist() for points in contours]


def json_line(record: Record) -> str:
    """Strict JSON in ASCII, without the line's end."""
    return json.dumps(record, allow_nan=False)
