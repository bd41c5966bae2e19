"""`InkRecognizer`: reads a page of ink with many categories in one call."""

from collections.abc import Iterable

from ..io.pen_drawing import Drawing
from .model import InkModel
from .results import InkObject


class InkRecognizer:
    """Finds the objects of several models, which compete for the strokes."""

    def __init__(self, models: Iterable[InkModel]) -> None:
        self._models = tuple(models)
        self.categories = tuple(dict.fromkeys(model.category for model in self._models))

    def detect(self, drawing: Drawing, *, min_score: float = 0.5) -> list[InkObject]:
        """The objects on the page, best first. No two share a stroke."""
        found = [each for model in self._models for each in model.detect(drawing, min_score=min_score)]
        taken: set[int] = set()
        kept = []
        for each in sorted(found, key=lambda each: -each.score):
            if taken.isdisjoint(each.strokes):
                taken.update(each.strokes)
                kept.append(each)
        return kept
