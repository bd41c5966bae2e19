"""What an ink model may use, and how hard training works."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ..errors import OptionError
from .pictorial.set_network import Schedule


@dataclass(frozen=True, kw_only=True)
class InkSettings:
    """The model's extensions to Sadovnik and Chen (2011). `InkSettings.PAPER` has them all off."""

    layouts: int = 8  # The most trees per category.
    flexible: bool = True  # A part may be missing or repeated, and takes no stroke that another has.
    appearance: bool = True  # A stroke's own shape counts, and so does whether it touches another.
    rescore: bool = True  # Networks gather the remaining strokes, name all, and score the whole.

    PAPER: ClassVar["InkSettings"]

    def __post_init__(self) -> None:
        if not isinstance(self.layouts, int) or not 1 <= self.layouts <= 32:
            raise OptionError(f"layouts: must be a whole number from 1 to 32, not {self.layouts!r:.40}")


InkSettings.PAPER = InkSettings(layouts=1, flexible=False, appearance=False, rescore=False)


class Effort(NamedTuple):
    """The networks are trained in rounds, each on fresh examples. Counts are per round."""

    naming_rounds: int
    copies: int  # Distorted copies per drawing, to learn names from.
    verifier_rounds: int
    scenes: float  # Cluttered scenes per drawing, to learn detection from.
    verifier_schedule: Schedule
    page_steps: int  # Of a recogniser's training.


EFFORTS = {
    "fast": Effort(1, 10, 10, 0.3, Schedule(epochs=2, batch=384, rate=3e-3, decay=0.1, noise=0.15), 400),
    "balanced": Effort(2, 10, 35, 0.3, Schedule(epochs=1, batch=512, rate=3e-3, decay=0.1, noise=0.12), 1200),
    "thorough": Effort(
        3, 10, 100, 0.3, Schedule(epochs=1, batch=768, rate=3e-3, decay=0.08, noise=0.1), 4000
    ),
}
