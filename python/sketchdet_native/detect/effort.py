"""The three sets of numbers that trade time for accuracy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    diagonal_px: float  # A photo is resized to this diagonal for the boundary network.
    cells: float  # The diagonal of a layer's first template, in the layer's cells.
    traced: int  # Proposals per sketch that are traced.
    matched: int  # The best of those, whose parts are matched and traced again.
    reaches: tuple[float, ...]  # Half-widths of the tracing boxes by round, as shares of the diagonal.
    restarted: int = 0  # The best fits, which are matched and traced again...
    reshapings: int = 0  # ...from so many other proportions.
    other_scales: tuple[float, ...] = ()  # Each fit is verified again at these multiples of the working size.


EFFORTS = {
    "fast": Effort(500, 22, traced=14, matched=2, reaches=(0.08, 0.035)),
    "balanced": Effort(800, 36, traced=18, matched=2, reaches=(0.1, 0.06, 0.03), restarted=1, reshapings=2),
    "thorough": Effort(
        800,
        36,
        traced=60,
        matched=10,
        reaches=(0.1, 0.06, 0.03),
        restarted=5,
        reshapings=9,
        other_scales=(0.55, 0.75),
    ),
}
