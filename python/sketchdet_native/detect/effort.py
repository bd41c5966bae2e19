"""The three sets of numbers that trade time for accuracy."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Effort:
    name: str
    diagonal_px: float  # A photo is resized to this diagonal for the boundary network.
    cells: float  # The diagonal of a layer's first size, in the layer's cells.
    traced: int  # Proposals per sketch that are traced.
    reaches: tuple[float, ...]  # Half-widths of the tracing boxes by round, as shares of the diagonal.
    matched: int  # The best of those, whose parts are matched and traced again...
    least_matched: float = -4.4  # ...if they have these log odds.
    scan_coarseness: float = 1  # The dense scan's cells are this much wider than the layer's.
    other_scales: tuple[float, ...] = ()  # The search is repeated at these multiples of the working size.
    # Among many sketches, by how much a scan as drawn and a proposal must top chance: see screening.py.
    screening_margins: tuple[float, float] | None = None

    def times(self, factor: float) -> "Effort":
        """With so many times the fits, for a larger area."""
        if factor == 1:
            return self
        return replace(self, traced=round(self.traced * factor), matched=round(self.matched * factor))


EFFORTS = {
    "fast": Effort(
        "fast",
        450,
        22,
        traced=7,
        reaches=(0.08, 0.035),
        matched=1,
        least_matched=-3.0,
        screening_margins=(0.17, 0.3),
    ),
    "balanced": Effort(
        "balanced",
        800,
        36,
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
