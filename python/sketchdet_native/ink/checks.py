"""Check the arguments that models and recognisers share."""

from collections.abc import Iterable
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from ..errors import InputError, OptionError
from ..io.pen_drawing import Drawing
from .files import read_drawings
from .settings import EFFORTS

if TYPE_CHECKING:
    from ..io.photo import PhotoSource

PageSource: TypeAlias = "Drawing | PhotoSource"


def checked_page(page: PageSource) -> Drawing:
    """A drawing, the only one in a file, or the traced lines of a picture."""
    if isinstance(page, str | PathLike):
        first, *others = read_drawings(page)
        if others:
            raise InputError(f"{page}: holds {len(others) + 1} drawings; pass each of read_drawings(path)")
        return first
    if isinstance(page, Drawing | list | tuple | dict | None):
        return checked(page)
    from .scans import trace

    return trace(page)


def checked(drawing: object, name: str = "drawing") -> Drawing:
    if not isinstance(drawing, Drawing):
        raise InputError(f"{name}: must be a Drawing, not {type(drawing).__name__}; use Drawing(strokes)")
    return drawing


def listed(drawings: Iterable[Drawing], name: str) -> list[Drawing]:
    if not isinstance(drawings, Iterable) or isinstance(drawings, str):
        raise InputError(f"{name}: must be a list of Drawings, such as read_drawings(path) gives")
    return [checked(drawing, f"{name}[{index}]") for index, drawing in enumerate(drawings)]


def check_min_score(min_score: float) -> None:
    if not isinstance(min_score, Real) or not 0 <= min_score <= 1:
        raise OptionError(f"min_score: must be from 0 to 1, not {min_score!r}")


def check_effort(effort: str, seed: int) -> None:
    if effort not in EFFORTS:
        raise OptionError(f"effort: must be one of {', '.join(EFFORTS)}, not {effort!r}")
    if not isinstance(seed, int) or seed < 0:
        raise OptionError(f"seed: must be a whole number from 0 up, not {seed!r}")
