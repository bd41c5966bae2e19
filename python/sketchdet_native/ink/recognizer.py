"""`InkRecognizer`: reads a page of ink with many categories in one call."""

from collections.abc import Iterable
from functools import cache
from typing import Self

from ..errors import InputError, OptionError
from ..io.files import FilePath
from ..io.pen_drawing import Drawing
from .checks import PageSource, check_effort, check_min_score, checked_page, listed
from .competition import Claim, claim_groups, compete, outside_diagram
from .model import InkModel
from .page.analysis import PageAnalysis
from .page.arrows import join_arrows
from .page.network import PageNetwork, diagram_network, pretrained
from .page.outlines import close_outlines
from .results import DIAGRAM_CATEGORIES, TEXT, InkObject
from .settings import EFFORTS

BUILTIN_NAMES = ("diagram", "doodles", "whiteboard")
# Only this many built-in models, the likeliest ones, search a page with their layouts.
MAX_SEARCHING_MODELS = 3


class InkRecognizer:
    """Says what is on a page of pen strokes: shapes, arrows, handwriting and doodles. Call `detect`.

    Get one from `InkRecognizer.builtin("diagram")`, `train` or `load`. Or pass a list of `InkModel`s and
    recognisers as `models`, and their categories compete for the strokes. Handwriting has the category
    "text".

    It never changes, so threads may share it. Results depend on neither the order nor the direction of the
    strokes, nor on the drawing's position or scale.
    """

    def __init__(self, models: Iterable["InkModel | InkRecognizer"]) -> None:
        if not isinstance(models, Iterable) or isinstance(models, str):
            raise InputError(
                "models: must be a list of InkModels; for a built-in name use InkRecognizer.builtin"
            )
        self._models: list[InkModel] = []
        self._reported: dict[PageNetwork, list[str]] = {}  # The categories that are taken from each network.
        for index, model in enumerate(models):
            if isinstance(model, InkModel):
                self._models.append(model)
            elif isinstance(model, InkRecognizer):
                self._models += model._models
                for network, names in model._reported.items():
                    self._reported.setdefault(network, []).extend(names)
            else:
                raise InputError(f"models[{index}]: must be an InkModel, not {type(model).__name__}")
        if not self._reported:
            self._reported[pretrained()] = [TEXT]

    @classmethod
    def _of(cls, network: PageNetwork, names: list[str]) -> Self:
        recognizer = cls([])
        recognizer._reported = {network: names}
        return recognizer

    @staticmethod
    def builtin_names() -> list[str]:
        """The names that `builtin` takes."""
        return list(BUILTIN_NAMES)

    @classmethod
    def builtin(cls, name: str) -> Self:
        """A recogniser that comes with the package.

        "diagram" finds shapes, arrows and text. "doodles" finds text and the categories of all built-in
        models. "whiteboard" finds both.
        """
        if name not in BUILTIN_NAMES:
            raise OptionError(
                f"{name!r}: no such built-in ink recogniser; there are {', '.join(BUILTIN_NAMES)}"
            )
        diagram = [] if name == "doodles" else [cls._of(diagram_network(), list(DIAGRAM_CATEGORIES))]
        return cls([*diagram, *(() if name == "diagram" else _builtin_models())])

    @classmethod
    def train(
        cls, pages: Iterable[Drawing], *, effort: str = "fast", seed: int = 0, progress: bool | None = None
    ) -> Self:
        """Learn all the categories of labelled pages.

        pages: drawings with `objects`; their other strokes are background. A drawing that has only a
            `category` is one object. Objects of the category "arrow" will get a `source` and a `target`.
        effort: "fast" takes seconds, "balanced" longer, and "thorough" about ten times as long as "fast".
        seed: the same seed and pages give the same recogniser on the same machine.
        progress: whether to print progress. By default it is printed in a terminal or notebook.
        """
        from .training.page_training import fine_tune

        check_effort(effort, seed)
        return cls._of(*fine_tune(listed(pages, "pages"), EFFORTS[effort].page_steps, seed, progress))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a file that `save` or `sketchdet ink train` wrote. Raises `InputError` for any other."""
        return cls._of(*PageNetwork.load(path))

    def save(self, path: FilePath) -> None:
        """Write the recogniser as one file, which `InkRecognizer.load` reads in this and every later release.

        One that combines models or recognisers raises `OptionError`; save those one by one.
        """
        if self._models or len(self._reported) > 1:
            raise OptionError(
                f"{path}: a recogniser made of several models is not saved whole; save each of them"
            )
        for network, names in self._reported.items():
            network.save(path, names)

    @property
    def categories(self) -> tuple[str, ...]:
        """The categories that `detect` can report."""
        reported = [name for names in self._reported.values() for name in names]
        return tuple(dict.fromkeys([*reported, *(model.category for model in self._models)]))

    def detect(self, drawing: PageSource, *, min_score: float = 0.5) -> list[InkObject]:
        """The objects on a page, best first. No two share a stroke.

        `drawing` is a `Drawing`, the path of a file that holds one, or a picture. A picture is traced first,
        and the objects then refer to the strokes of `ink.scans.trace(picture)`. Objects that score under
        `min_score`, in 0..1, are left out.
        """
        check_min_score(min_score)
        drawing = checked_page(drawing)
        if not drawing.strokes:
            return []
        networks = dict.fromkeys([*self._reported, *([pretrained()] if self._models else [])])
        analyses = {network: PageAnalysis(drawing.strokes, network) for network in networks}
        claims: list[Claim] = []
        for network, names in self._reported.items():
            found = claim_groups(analyses[network], names)
            # Only in a diagram must shapes be closed. A user's category named "frame" need not be.
            claims += close_outlines(found) if {*DIAGRAM_CATEGORIES} <= {*names} else found
        if self._models:
            claims += self._model_claims(analyses[pretrained()], analyses.get(diagram_network()))
        won = [claim for claim in compete(claims) if claim.score >= min_score]
        return join_arrows(won, [claim.to_object(drawing) for claim in won])

    def _model_claims(self, analysis: PageAnalysis, as_diagram: PageAnalysis | None) -> list[Claim]:
        """Every model scores the page network's groups. Of the built-in ones, only the likeliest search."""
        pairs = [(model, model.evidence(analysis)) for model in self._models]
        pairs.sort(key=lambda pair: -float(pair[1].support.sum()) if pair[1] and pair[1].is_known else 0)
        claims = []
        for rank, (model, evidence) in enumerate(pairs):
            is_builtin = evidence is not None and evidence.is_known
            found = model.claims(analysis, evidence, search=rank < MAX_SEARCHING_MODELS or not is_builtin)
            claims += outside_diagram(found, as_diagram) if is_builtin and as_diagram else found
        return claims

    def __repr__(self) -> str:
        return f"InkRecognizer(categories={self.categories})"


@cache
def _builtin_models() -> list[InkModel]:
    return [InkModel.builtin(name) for name in InkModel.builtin_names()]
