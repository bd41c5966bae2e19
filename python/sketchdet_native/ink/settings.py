"""The options of an ink model, and how long each `effort` trains."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ..errors import OptionError
from .pictorial.set_network import Schedule


@dataclass(frozen=True, kw_only=True)
class InkSettings:
    """Switches for an ink model's extensions to Sadovnik and Chen (2011), for `InkModel.train(settings=...)`.

    All are on by default. `InkSettings.PAPER` has them all off, which gives the paper's method.

    layouts: the most trees of parts for the category, from 1 to 32. Each covers one way of drawing it.
    flexible: a part may be missing or come twice, and no two parts take the same stroke.
    appearance: a stroke's shape counts, and so does whether it touches its parent in the tree.
    rescore: small networks add the strokes that the tree left out, score the whole object, and name its
        parts.
    """

    layouts: int = 8
    flexible: bool = True
    appearance: bool = True
    rescore: bool = True

    PAPER: ClassVar["InkSettings"]

    def __post_init__(self) -> None:
        if not isinstance(self.layouts, int) or not 1 <= self.layouts <= 32:
            raise OptionError(f"layouts: must be a whole number from 1 to 32, not {self.layouts!r:.40}")


InkSettings.PAPER = InkSettings(layouts=1, flexible=False, appearance=False, rescore=False)


class Effort(NamedTuple):
    """How long training takes. A model's networks are trained in rounds, each on fresh examples."""

    naming_rounds: int
    copies: int  # Distorted copies of each drawing in a round of the namer.
    verifier_rounds: int
    scenes: float  # Cluttered scenes for each drawing in a round of the verifier.
    verifier_schedule: Schedule
    page_steps: int  # Optimiser steps of `InkRecognizer.train`.


EFFORTS = {
    "fast": Effort(
        naming_rounds=1,
        copies=10,
        verifier_rounds=10,
        scenes=0.3,
        verifier_schedule=Schedule(epochs=2, batch=384, rate=3e-3, decay=0.1, noise=0.15),
        page_steps=400,
    ),
    "balanced": Effort(
        naming_rounds=2,
        copies=10,
        verifier_rounds=35,
        scenes=0.3,
        verifier_schedule=Schedule(epochs=1, batch=512, rate=3e-3, decay=0.1, noise=0.12),
        page_steps=1200,
    ),
    "thorough": Effort(
        naming_rounds=3,
        copies=10,
        verifier_rounds=100,
        scenes=0.3,
        verifier_schedule=Schedule(epochs=1, batch=768, rate=3e-3, decay=0.08, noise=0.1),
        page_steps=4000,
    ),
}
