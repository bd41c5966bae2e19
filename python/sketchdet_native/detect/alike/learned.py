"""Applies the marks of all labels to what any search finds."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ...arrays import Flags
from ...backends import Kernels
from ...sketch import Sketch
from ..results import Detection
from ..stages.views import Views
from .marks import Lesson, Mark
from .recall import Recalled, recall


class AnyFinder(Protocol):
    def find(
        self,
        views: Views,
        min_scores: Mapping[str, float],
        mask: Flags | None,
        near: Sequence[Detection] | None,
        threads: int,
    ) -> list[Detection]: ...


class MarkedFinder:
    """A finder with marks. With none, it is the finder itself."""

    def __init__(
        self,
        finder: AnyFinder,
        marks: Mapping[str, Sequence[Mark]],
        sketches: Mapping[str, Sequence[Sketch]],
        channels: str | None,
        kernels: Kernels,
    ) -> None:
        self.finder, self.channels, self.kernels = finder, channels, kernels
        self._lessons = {
            label: Lesson(given, sketches[label], channels, kernels) for label, given in marks.items()
        }
        self._recalled = {
            label: [Recalled(mark, sketches[label][0], kernels) for mark in given if mark.sides]
            for label, given in marks.items()
        }

    def candidates(
        self,
        views: Views,
        min_scores: Mapping[str, float],
        mask: Flags | None,
        near: Sequence[Detection] | None,
        threads: int,
    ) -> list[Detection]:
        """As they score without the marks, which may yet raise any of them."""
        found = self.finder.find(
            views, {**min_scores, **dict.fromkeys(self._lessons, 0)}, mask, near, threads
        )
        for label, recalled in self._recalled.items():
            labelled = [candidate for candidate in found if candidate.label == label]
            earlier = near and [detection for detection in near if detection.label == label]
            found += recall(
                recalled, label, labelled, views, mask, earlier, self.channels, self.kernels, threads
            )
        return found

    def rescored(self, candidates: list[Detection], views: Views, threads: int) -> list[Detection]:
        """Best first."""
        if not self._lessons:
            return candidates
        found = [candidate for candidate in candidates if candidate.label not in self._lessons]
        for label, lesson in self._lessons.items():
            labelled = [candidate for candidate in candidates if candidate.label == label]
            found += lesson.applied(labelled, views.pixels, views.channels, threads)
        return sorted(found, key=lambda detection: -detection.score)
