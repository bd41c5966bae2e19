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
from .page.arrows import join_arrows
from .page.network import PageNetwork, diagram_network, pretrained
from .page.outlines import close_outlines
from .page.reading import Reading
from .results import DIAGRAM_CATEGORIES, TEXT, InkObject
from .settings import EFFORTS

BUILTIN_NAMES = ("diagram", "doodles", "whiteboard")
SEARCHED = 3  # So many built-in models search a page.


class InkRecognizer:
    """Says what is on a page: its categories compete for the strokes, and handwriting comes back as "text".

    Get one from `builtin`, `train` or `load`, or combine models and recognisers. It never changes, so threads
    may share it. Results do not depend on the strokes' order or direction, or on position or scale.
    """

    def __init__(self, models: Iterable["InkModel | InkRecognizer"]) -> None:
        if not isinstance(models, Iterable) or isinstance(models, str):
            raise InputError(
                "models: must be a list of InkModels; for a built-in name use InkRecognizer.builtin"
            )
        self._models: list[InkModel] = []
        self._reported: dict[PageNetwork, list[str]] = {}  # The categories that are taken from each network.
        for index, each in enumerate(models):
            if isinstance(each, InkModel):
                self._models.append(each)
            elif isinstance(each, InkRecognizer):
                self._models += each._models
                for network, names in each._reported.items():
                    self._reported.setdefault(network, []).extend(names)
            else:
                raise InputError(f"models[{index}]: must be an InkModel, not {type(each).__name__}")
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
        """Shapes and arrows ("diagram"), built-in models' categories ("doodles") or both ("whiteboard")."""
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
        """Learn all categories of pages with `objects`, or of single drawings with a `category`.

        Strokes in no object are background. `effort` is "fast", "balanced" or "thorough". Progress shows in a
        terminal or notebook, unless `progress` says otherwise.
        """
        from .training.page_training import fine_tune

        check_effort(effort, seed)
        return cls._of(*fine_tune(listed(pages, "pages"), EFFORTS[effort].page_steps, seed, progress))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        return cls._of(*PageNetwork.load(path))

    def save(self, path: FilePath) -> None:
        """For a recogniser that `train` or `load` gave. Save the models of any other one by one."""
        if self._models or len(self._reported) > 1:
            raise OptionError(
                f"{path}: a recogniser made of several models is not saved whole; save each of them"
            )
        for network, names in self._reported.items():
            network.save(path, names)

    @property
    def categories(self) -> tuple[str, ...]:
        reported = [name for names in self._reported.values() for name in names]
        return tuple(dict.fromkeys([*reported, *(model.category for model in self._models)]))

    def detect(self, drawing: PageSource, *, min_score: float = 0.5) -> list[InkObject]:
        """The objects on a page, best first. No two share a stroke, and `min_score` only removes some.

        A picture is traced first, and the objects' strokes are then those of `trace(picture)`.
        """
        check_min_score(min_score)
        drawing = checked_page(drawing)
        if not drawing.strokes:
            return []
        networks = dict.fromkeys([*self._reported, *([pretrained()] if self._models else [])])
        readings = {network: Reading(drawing.strokes, network) for network in networks}
        claims: list[Claim] = []
        for network, names in self._reported.items():
            found = claim_groups(readings[network], names)
            # A user's own "frame" or "symbol" need not be closed.
            claims += close_outlines(found) if {*DIAGRAM_CATEGORIES} <= {*names} else found
        if self._models:
            claims += self._model_claims(readings[pretrained()], readings.get(diagram_network()))
        won = [claim for claim in compete(claims) if claim.score >= min_score]
        return join_arrows(won, [claim.to_object(drawing) for claim in won])

    def _model_claims(self, reading: Reading, as_diagram: Reading | None) -> list[Claim]:
        """Every model tries the reading's groups. Of the built-in ones, only the likeliest also search."""
        pairs = [(model, model.evidence(reading)) for model in self._models]
        pairs.sort(key=lambda pair: -float(pair[1].support.sum()) if pair[1] and pair[1].is_known else 0)
        claims = []
        for rank, (model, evidence) in enumerate(pairs):
            is_builtin = evidence is not None and evidence.is_known
            found = model.claims(reading, evidence, search=rank < SEARCHED or not is_builtin)
            claims += outside_diagram(found, as_diagram) if is_builtin and as_diagram else found
        return claims

    def __repr__(self) -> str:
        return f"InkRecognizer(categories={self.categories})"


@cache
def _builtin_models() -> list[InkModel]:
    return [InkModel.builtin(name) for name in InkModel.builtin_names()]
