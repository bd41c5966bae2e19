"""`InkModel`: one category of pen drawings, learned from examples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, OptionError
from ..io import storage
from ..io.files import FilePath, blame, locate
from ..io.pen_drawing import Drawing
from .detection import VERDICTS, find_candidates
from .layouts import Layouts, Matcher
from .loops.nearby import Nearby
from .naming import Piece, name_pieces, part_shares, whole_pieces
from .network import Network
from .results import InkObject, Span
from .settings import EFFORTS, InkSettings
from .strokes import Canonical, canonical

KIND, VERSION = "ink model", 1
BUILTIN = Path(__file__).parent / "builtin"
SUFFIX = ".inkmodel"


class InkModel:
    """Names the parts of a drawing of one category, and finds that category among other strokes.

    Get one from `train`, `builtin` or `load`. It never changes, so threads may share it. Results depend on
    neither the order nor the direction of the strokes, nor on the drawing's position or scale.
    """

    def __init__(
        self, category: str, parts: Sequence[str], settings: InkSettings, arrays: Mapping[str, NDArray[Any]]
    ) -> None:
        self.category, self.parts, self.settings = category, tuple(parts), settings
        self._arrays = dict(arrays)

        def section(name: str) -> dict[str, NDArray[Any]]:
            return {key.removeprefix(name): array for key, array in arrays.items() if key.startswith(name)}

        self._layouts = Layouts.from_arrays(section("layouts."), len(parts))
        self._namer = Network.from_arrays(section("namer."), len(parts), 0) if settings.rescore else None
        self._verifier = (  # Saved files call it "judge".
            Network.from_arrays(section("judge."), len(parts) + 1, VERDICTS) if settings.rescore else None
        )

    @classmethod
    def train(
        cls,
        drawings: Iterable[Drawing],
        *,
        category: str | None = None,
        background: Iterable[Drawing] = (),
        settings: InkSettings | None = None,
        effort: str = "fast",
        seed: int = 0,
    ) -> Self:
        """Learn from three or more drawings of one object each, whose `parts` name every stroke.

        `category` defaults to the drawings' own. `background` are drawings of other things, which need no
        labels and teach `detect` what to pass over. `effort` is "fast", "balanced" or "thorough".
        """
        from .examples import check_training
        from .training import pretrained_verifier, train

        if effort not in EFFORTS:
            raise OptionError(f"effort: must be one of {', '.join(EFFORTS)}, not {effort!r}")
        if not isinstance(seed, int) or seed < 0:
            raise OptionError(f"seed: must be a whole number from 0 up, not {seed!r}")
        settings = settings or InkSettings()
        own, others = _listed(drawings, "drawings"), _listed(background, "background")
        category, parts = check_training(own, category)
        arrays = train(own, parts, others, settings, EFFORTS[effort], pretrained_verifier(), seed)
        return cls(category, parts, settings, arrays)

    @staticmethod
    def builtin_names() -> list[str]:
        """The names that `builtin` takes."""
        names = [path.relative_to(BUILTIN).with_suffix("").as_posix() for path in BUILTIN.rglob(f"*{SUFFIX}")]
        return sorted(names, key=lambda name: ("/" in name, name))

    @classmethod
    def builtin(cls, name: str) -> Self:
        """A model that comes with the package: "body", "face", "flower", "house" or "spg/<category>"."""
        names = cls.builtin_names()
        if name not in names:
            raise OptionError(f"{name!r}: no such built-in ink model; there are {', '.join(names)}")
        return cls.load(BUILTIN / f"{name}{SUFFIX}")

    @classmethod
    def load(cls, path: FilePath) -> Self:
        _, meta, arrays = storage.load(path, KIND, VERSION)
        with blame(str(path), f"not a saved {KIND}, or damaged"), locate(str(path)):
            category, parts = meta["category"], meta["parts"]
            if not all(isinstance(name, str) for name in [category, *parts]):
                raise ValueError("a name is not text")
            return cls(category, parts, InkSettings(**meta["settings"]), arrays)

    def save(self, path: FilePath) -> None:
        meta = {"category": self.category, "parts": self.parts, "settings": asdict(self.settings)}
        storage.save(path, KIND, VERSION, meta, self._arrays)

    def label(self, drawing: Drawing) -> list[str | None]:
        """The main part of each stroke, for a drawing that shows one object and nothing else.

        Only a model that does not rescore, such as the paper's, leaves strokes without a name, as None.
        """
        names: list[str | None] = [None] * len(_checked(drawing).strokes)
        if not names:
            return names
        form = canonical(drawing.strokes)
        measures = form.strokes.measure()
        if self._namer:
            members = np.arange(len(names))
            parts = part_shares(self._namer, measures, members).argmax(1)
        else:
            match = Matcher(self._layouts, self.settings, measures, Nearby(measures)).best(1)
            members, parts = match.groups.members, match.parts
        for index, part in zip(form.order[members].tolist(), parts.tolist(), strict=True):
            names[index] = names[index] or self.parts[part]
        return names

    def detect(self, drawing: Drawing, *, min_score: float = 0.5) -> list[InkObject]:
        """The objects of this category, best first. They share no stroke, and all others are background.

        Raising `min_score` only removes objects.
        """
        if not isinstance(min_score, Real) or not 0 <= min_score <= 1:
            raise OptionError(f"min_score: must be from 0 to 1, not {min_score!r}")
        if not _checked(drawing).strokes:
            return []
        form = canonical(drawing.strokes)
        measures = form.strokes.measure()
        found = []
        for score, members, parts in find_candidates(self._layouts, self._verifier, self.settings, measures):
            if score < min_score:
                break
            if parts is not None:
                found.append(self._object(drawing, form, score, whole_pieces(form.strokes, members, parts)))
            elif self._namer:
                pieces = name_pieces(self._namer, form.strokes, measures, members)
                found.append(self._object(drawing, form, score, pieces))
        return found

    def _object(self, drawing: Drawing, form: Canonical, score: float, pieces: list[Piece]) -> InkObject:
        spans = []
        for stroke, start, end, part in pieces:
            index = int(form.order[stroke])
            if form.flipped[stroke]:
                start, end = len(drawing.strokes[index]) - end, len(drawing.strokes[index]) - start
            spans.append(Span(index, start, end, self.parts[part]))
        x, y = np.concatenate([drawing.strokes[span.stroke] for span in spans]).T
        box = (float(x.min()), float(y.min()), float(x.max()), float(y.max()))
        return InkObject(self.category, score, box, tuple(sorted(spans)))

    def __repr__(self) -> str:
        return f"InkModel({self.category!r}, parts={self.parts})"


def _checked(drawing: Drawing, name: str = "drawing") -> Drawing:
    if not isinstance(drawing, Drawing):
        raise InputError(f"{name}: must be a Drawing, not {type(drawing).__name__}; use Drawing(strokes)")
    return drawing


def _listed(drawings: Iterable[Drawing], name: str) -> list[Drawing]:
    if not isinstance(drawings, Iterable) or isinstance(drawings, str):
        raise InputError(f"{name}: must be a list of Drawings, such as read_drawings(path) gives")
    return [_checked(drawing, f"{name}[{index}]") for index, drawing in enumerate(drawings)]
