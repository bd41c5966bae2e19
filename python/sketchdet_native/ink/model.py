"""`InkModel`: one category of pen drawings, learned from examples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..io import storage
from ..io.files import FilePath, blame, locate
from ..io.pen_drawing import Drawing
from .checks import PageSource, check_effort, check_min_score, checked, checked_page, listed
from .competition import Claim, compete
from .groups import Groups
from .loops.nearby import Nearby
from .page.analysis import PageAnalysis
from .page.network import pretrained
from .pictorial.detection import VERDICTS, search_layouts, verify
from .pictorial.evidence import Evidence
from .pictorial.layouts import Layouts, Matcher
from .pictorial.naming import Piece, name_pieces, part_shares
from .pictorial.set_network import Network
from .results import InkObject
from .settings import EFFORTS, InkSettings
from .strokes import Indices, Singles, canonical

KIND, VERSION = "ink model", 2  # Format 2 adds `resemblance`: see `Evidence`.
BUILTIN = Path(__file__).parent / "builtin"
SUFFIX = ".inkmodel"


class InkModel:
    """Knows one category of pen drawing. `detect` finds it among other strokes, and `label` names its parts.

    Get one from `InkModel.builtin("house")`, `InkModel.train(drawings)` or `InkModel.load(path)`. `category`
    is its name, and `parts` are the names that it can give.

    It never changes, so threads may share it. Results depend on neither the order nor the direction of the
    strokes, nor on the drawing's position or scale. Objects are expected upright.
    """

    def __init__(
        self,
        category: str,
        parts: Sequence[str],
        settings: InkSettings,
        arrays: Mapping[str, NDArray[Any]],
        resemblance: Mapping[str, float] | None = None,
        is_known: bool = False,
    ) -> None:
        self._resemblance, self._is_known = resemblance, is_known
        self.category, self.parts, self.settings = category, tuple(parts), settings
        self._arrays = dict(arrays)

        def section(name: str) -> dict[str, NDArray[Any]]:
            return {key.removeprefix(name): array for key, array in arrays.items() if key.startswith(name)}

        self._layouts = Layouts.from_arrays(section("layouts."), len(parts))
        self._namer = Network.from_arrays(section("namer."), len(parts), 0) if settings.rescore else None
        self._verifier = (  # Saved files call the verifier "judge".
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
        progress: bool | None = None,
    ) -> Self:
        """Learn one category from three or more drawings. About 60 are enough to name parts well.

        drawings: each shows one object. Either all have `parts` that name every stroke, or none has. Pages
            with labelled `objects` work too, and then `category` picks the objects to learn.
        category: the model's name. The default is the drawings' category, or "object" if they have none.
        background: unlabelled drawings of other things, which teach `detect` what to ignore.
        settings: an `InkSettings`, to switch off some of the extensions to the paper's method.
        effort: "fast" takes seconds, "balanced" longer, and "thorough" about ten times as long as "fast".
        seed: the same seed and drawings give the same model on the same machine.
        progress: whether to print progress. By default it is printed in a terminal or notebook.
        """
        from .training.background import lookalikes, resemblance
        from .training.examples import check_training, single_objects
        from .training.model_training import pretrained_verifier, train

        check_effort(effort, seed)
        settings = settings or InkSettings()
        examples, rest = single_objects(listed(drawings, "drawings"), category)
        category, examples, parts = check_training(examples, category)
        others = [*listed(background, "background"), *rest]
        shares = resemblance([drawing.strokes for drawing in examples])
        start = pretrained_verifier()
        arrays = train(
            examples, parts, others, lookalikes(shares), settings, EFFORTS[effort], start, seed, progress
        )
        return cls(category, parts, settings, arrays, shares if settings.rescore else None)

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
        model = cls.load(BUILTIN / f"{name}{SUFFIX}")
        model._resemblance, model._is_known = {model.category: 1.0}, True
        return model

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a file that `save` or `sketchdet ink train` wrote. Raises `InputError` for any other."""
        _, meta, arrays = storage.load(path, KIND, VERSION)
        with blame(str(path), f"not a saved {KIND}, or damaged"), locate(str(path)):
            category, parts = meta["category"], meta["parts"]
            if not all(isinstance(name, str) for name in [category, *parts]):
                raise ValueError("a name is not text")
            shares = meta.get("resemblance")
            if shares is not None and not all(0 <= share <= 1 for share in shares.values()):
                raise ValueError("a share is not from 0 to 1")
            return cls(
                category, parts, InkSettings(**meta["settings"]), arrays, shares, bool(meta.get("is_known"))
            )

    def save(self, path: FilePath) -> None:
        """Write the model as one file, which `InkModel.load` reads in this and every later release."""
        meta = {"category": self.category, "parts": self.parts, "settings": asdict(self.settings)}
        known = {"resemblance": self._resemblance, "is_known": self._is_known}
        storage.save(path, KIND, VERSION, meta | known, self._arrays)

    def label(self, drawing: Drawing) -> list[str | None]:
        """The part name of each stroke, for a drawing that shows one object and nothing else.

        A stroke that draws several parts gets the main one. Only a model with `rescore=False` leaves strokes
        without a name, as None.
        """
        names: list[str | None] = [None] * len(checked(drawing).strokes)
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

    def detect(self, drawing: PageSource, *, min_score: float = 0.5) -> list[InkObject]:
        """The objects of this category, best first. No two share a stroke.

        `drawing` is a `Drawing`, the path of a file that holds one, or a picture. A picture is traced first,
        and the objects then refer to the strokes of `ink.scans.trace(picture)`. Objects that score under
        `min_score`, in 0..1, are left out; raising it changes nothing else.
        """
        check_min_score(min_score)
        drawing = checked_page(drawing)
        if not drawing.strokes:
            return []
        analysis = PageAnalysis(drawing.strokes, pretrained())
        claims = self.claims(analysis, self.evidence(analysis))
        return [claim.to_object(drawing) for claim in claims if claim.score >= min_score]

    def evidence(self, analysis: PageAnalysis) -> Evidence | None:
        """Internal. The page network's evidence; None for a model of format 1 or with `rescore=False`."""
        return None if self._resemblance is None else Evidence(analysis, self._resemblance, self._is_known)

    def claims(
        self, analysis: PageAnalysis, evidence: Evidence | None, *, search: bool = True
    ) -> list[Claim]:
        """Internal. The claims behind `detect`. Without `search`, it tries only the network's groups."""

        def claim(groups: Groups, scores: Singles, parts: Indices, are_seeds: bool = False) -> list[Claim]:
            scores = evidence.rescore(groups, scores, are_seeds) if evidence else scores
            name_parts, starts = self._name_parts if self._namer else None, groups.starts.tolist()
            return [
                Claim(score, self.category, analysis, groups.members[a:b], parts[a:b], self.parts, name_parts)
                for score, (a, b) in zip(scores.tolist(), pairwise(starts), strict=True)
            ]

        seeded = []
        if evidence and self._verifier and (seeds := evidence.seeds):
            seeded = claim(seeds, verify(self._verifier, analysis, seeds), np.zeros_like(seeds.members), True)
        if evidence and not (search and evidence.is_worth_searching):
            return compete(seeded)
        searched = evidence.candidates if evidence else np.arange(len(analysis.lengths))
        return search_layouts(self._layouts, self._verifier, self.settings, analysis, claim, searched, seeded)

    def _name_parts(self, analysis: PageAnalysis, strokes: Indices) -> list[Piece]:
        assert self._namer
        return name_pieces(self._namer, analysis.form.strokes, analysis.measures, strokes)

    def __repr__(self) -> str:
        return f"InkModel({self.category!r}, parts={self.parts})"
