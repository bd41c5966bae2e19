"""The three sets of numbers that trade time for accuracy."""

from dataclasses import dataclass
from .tune import T


@dataclass(frozen=True)
class Effort:
    diagonal_px: float  # A photo is resized to this diagonal for the boundary network.
    cells: float  # The diagonal of a layer's first template, in the layer's cells.
    aspects: tuple[float, ...]  # Of width to height, against the sketch's.
    traced: int  # Proposals per sketch that are traced.
    matched: int  # The best of those, whose parts are matched and traced again.
    reaches: tuple[float, ...]  # Half-widths of the tracing boxes by round, as shares of the diagonal.


A = T("aspect", 1.25)
EFFORTS = {
    "fast": Effort(560, 25, (1 / A, 1, A), 16, 2, (0.07, 0.035)),
    "balanced": Effort(T("diag", 800), T("cells", 36), (1 / A, 1, A) if T("na", 3) == 3 else (A**-2, 1/A, 1, A, A*A), T("traced", 40), T("matched", 5), tuple(r for r in (T("r0", 0.1), T("r1", 0.06), T("r2", 0.03)) if r)),
    "thorough": Effort(1130, 36, (0.7, 0.84, 1, 1.19, 1.42), 200, 24, (0.07, 0.06, 0.045, 0.03)),
}
