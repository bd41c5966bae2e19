"""The three sets of numbers that trade time for accuracy."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Effort:
    name: str
    diagonal_px: float  # A photo is resized to this diagonal for the boundary network.
    # Each layer serves objects from this diagonal up, in its cells. The finest also serves smaller ones.
    cells: float
    traced: int  # How many proposals are traced, for a sketch with one sector of angles.
    reaches: tuple[float, ...]  # How far each round of tracing looks to a side, as a share of the diagonal.
    matched: int  # How many of the best fits have their parts matched, and are traced again.
    least_matched: float = -4.4  # The log odds that a fit needs for that.
    scan_coarseness: float = 1  # The dense scan's cells are this many times as wide as the layer's.
    other_scales: tuple[float, ...] = ()  # The search is repeated at these multiples of the working size.
    # By how much the scores of the quick scan and of a proposal must exceed chance, in stages/screening.py.
    # With None, no sketch is screened out.
    screening_margins: tuple[float, float] | None = None

    def times(self, factor: float) -> "Effort":
        """The same effort with `factor` times as many fits, for a larger area."""
        if factor == 1:
            return self
        return replace(self, traced=round(self.traced * factor), matched=round(self.matched * factor))


EFFORTS = {
    "fast": Effort(
        "fast",
        diagonal_px=450,
        cells=22,
        traced=7,
        reaches=(0.08, 0.035),
        matched=1,
        least_matched=-3.0,
        screening_margins=(0.17, 0.3),
    ),
    "balanced": Effort(
        "balanced",
        diagonal_px=800,
        cells=36,
        traced=15,
        reaches=(0.1, 0.06, 0.03),
        matched=2,
        scan_coarseness=1.2,
        screening_margins=(0.12, 0.225),
    ),
}
EFFORTS["thorough"] = replace(
    EFFORTS["balanced"], name="thorough", other_scales=(0.75, 1.3), screening_margins=None
)
