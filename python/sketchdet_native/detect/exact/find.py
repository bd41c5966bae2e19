"""Finds the rigid objects of all labels in a photo."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...arrays import Flags, Floats
from ...backends import Kernels
from ...errors import OptionError
from ..results import Detection
from ..stages.mask import on_mask
from ..stages.views import Views
from .follow import SURE, Matches
from .learned import LEAST_SHARE, MOST_SCORE, find_learned
from .line_art import ink_of
from .match import ExactFit
from .model import ExactModel
from .poses import mapped, pose_of, scales_of
from .pyramids import Pyramids
from .search import WHOLE, Search
from .teach import MOST_READINGS, Reading, Taught
from .winners import Found, detections_of

PATTERN_CLUTTER = 0.55
PEAK_ERROR = 0.1  # Of the size: how far a peak may lie from its fit.
NEAR_MARGIN = 0.25  # Of the size: how far an object may have moved.

Window = tuple[int, int, int, int]


def find_exact(
    views: Views,
    taught: Mapping[str, Sequence[Taught]],
    min_scores: Mapping[str, float],
    mask: Flags | None,
    effort: str,
    kernels: Kernels,
    threads: int,
    near: Sequence[Detection] | None = None,
) -> list[Detection]:
    """Best first. With `near`, each label is searched for only around its own earlier detections."""
    if views.edges is not None and not all(each.has_outline for own in taught.values() for each in own):
        raise OptionError(
            "edges: a crop is matched on the photo's own gradients; give an outline to use an edge map"
        )
    known_ink = next((d._fit.ink for d in near or () if isinstance(d._fit, ExactFit)), None)
    call = _Call(
        views, min_scores, mask, ink_of(views.pixels) if known_ink is None else known_ink, kernels, threads
    )
    learned: list[Detection] = []
    if near is None and views.edges is None:
        call.everywhere(taught, effort)
    else:
        for earlier in near or ():
            for each in taught.get(earlier.label, ()):
                call.around(earlier, each)
    if near is None and (views.edges is not None or not (call.ink or call.sure_labels())):
        learned = call.on_learned_boundaries(taught, effort)
    return sorted(
        [*detections_of(call.found, min_scores, call.ink, views), *learned],
        key=lambda detection: -detection.score,
    )


def _origin_of(taught: Taught, model: ExactModel) -> Floats:
    """The sketch's origin in the model's frame, as a list of one point."""
    origin: Floats = (np.array([taught.sketch.origin]) - model.centre) / model.unit
    return origin


class _Call:
    """One call's work. `found` collects the matches, in the photo's pixels."""

    def __init__(
        self,
        views: Views,
        min_scores: Mapping[str, float],
        mask: Flags | None,
        ink: int,
        kernels: Kernels,
        threads: int,
    ) -> None:
        self.views, self.min_scores, self.mask, self.ink = views, min_scores, mask, ink
        self.kernels, self.threads = kernels, threads
        self.diagonal = math.hypot(views.height, views.width)
        self.found: list[Found] = []
        self._pyramids: dict[Window, Pyramids] = {}

    def sure_labels(self) -> set[str]:
        return {each.label for each in self.found if each.matches.verdicts.scores.max() >= SURE}

    def everywhere(self, taught: Mapping[str, Sequence[Taught]], effort: str) -> None:
        """A sketch's next reading is tried if its label is not found; in line art, if none is."""
        if self.mask is not None and not self.mask.any():
            return
        for choice in range(MOST_READINGS):
            sure = self.sure_labels()
            for label, own in taught.items():
                if label in sure or (sure and self.ink):
                    continue
                for each in own:
                    for reading in each.readings(self.ink)[choice : choice + 1]:
                        self._search(label, each, reading, effort)

    def around(self, earlier: Detection, taught: Taught, weak: bool = False) -> list[Matches]:
        """Keeps what it finds there, and gives that too.

        `weak` asks for the doubtful whatever the `min_score`.
        """
        label, kind = earlier.label, earlier._fit.kind if isinstance(earlier._fit, ExactFit) else None
        readings = taught.readings(self.ink)
        model, share = next((each for each in readings if each[0].kind == kind), readings[0])
        pose = pose_of(earlier.pose.homography, model)
        if not model.poses.tilt:
            pose[2] = 0
        corners = mapped(pose[None], model.hull)[0]
        margin = NEAR_MARGIN * model.diagonal * float(scales_of(pose[None])[0])
        window = self._window(corners.min(axis=0) - margin, corners.max(axis=0) + margin)
        if not window:
            return []
        pose[:2, 2] -= window[:2]
        search = self._run(label, taught, model, window)
        search.weak |= weak
        self._keep(label, taught, (model, share), found := search.near(pose, earlier.score), window)
        return found

    def on_learned_boundaries(self, taught: Mapping[str, Sequence[Taught]], effort: str) -> list[Detection]:
        """Offers their fits to the exact matcher, and gives those that it does not take up."""
        outlines = {
            label: [each for each in own if self._suits_learned(each)] for label, own in taught.items()
        }
        outlines = {label: own for label, own in outlines.items() if own}
        fits = (
            find_learned(self.views, outlines, self.mask, effort, self.kernels, self.threads)
            if outlines
            else []
        )
        left = []
        for fit in fits:
            tried = [
                matches.verdicts
                for each in outlines[fit.label]
                if fit.score >= SURE
                for matches in self.around(fit, each, weak=True)
            ]
            taken = any(each.scores.max() >= SURE for each in tried)
            # A drawn outline that runs along a pattern is in place exactly, and full of other edges.
            is_pattern = any(
                ((each.clutter > PATTERN_CLUTTER) & (each.coverage > SURE)).any() for each in tried
            )
            is_pattern &= all(
                each.sketch.example is None or each.sketch.example.kind != "object"
                for each in outlines[fit.label]
            )
            # It is all in place, and its example has shown what it should look like.
            is_look_alike = any((each.coverage > WHOLE).any() for each in tried) and all(
                each.sketch.example is not None and each.sketch.example.is_photo
                for each in outlines[fit.label]
            )
            if (
                not (taken or is_pattern or is_look_alike)
                and fit.score * MOST_SCORE >= self.min_scores[fit.label]
            ):
                left.append(replace(fit, score=fit.score * MOST_SCORE))
        if left:
            self.found = [
                each._replace(matches=each.matches.take(each.matches.verdicts.scores >= SURE))
                for each in self.found
            ]
        return left

    def _suits_learned(self, taught: Taught) -> bool:
        reach = taught.reach(taught.readings(0)[0][0], self.diagonal, bool(self.ink))
        return taught.has_outline and (
            self.views.edges is not None or reach.least_px >= LEAST_SHARE * self.diagonal
        )

    def _window(self, low: Floats, high: Floats) -> Window | None:
        x0, y0 = (max(math.floor(side), 0) for side in low.tolist())
        x1, y1 = min(math.ceil(high[0]), self.views.width), min(math.ceil(high[1]), self.views.height)
        return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None

    def _run(self, label: str, taught: Taught, model: ExactModel, window: Window) -> Search:
        if window not in self._pyramids:
            x0, y0, x1, y1 = window
            self._pyramids = {window: Pyramids(self.views.pixels[y0:y1, x0:x1], self.kernels, self.threads)}
        return Search(
            model,
            taught.reach(model, self.diagonal, bool(self.ink)),
            self._pyramids[window],
            self.ink,
            self.min_scores[label] < SURE,
        )

    def _search(self, label: str, taught: Taught, reading: Reading, effort: str) -> None:
        model, window = reading[0], (0, 0, self.views.width, self.views.height)
        if self.mask is None:
            self._keep(
                label, taught, reading, self._run(label, taught, model, window).everywhere(effort), window
            )
            return
        origin = _origin_of(taught, model)
        freedom = taught.reach(model, self.diagonal, bool(self.ink)).freedom
        margin = (1.2 * model.radius + math.hypot(*origin[0])) * freedom.greatest_scale * freedom.stretch
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(self.mask).view(np.uint8))
        window = self._window(np.array([x, y]) - margin, np.array([x + width, y + height]) + margin) or window
        sums = cv2.integral(np.ascontiguousarray(self.mask[y : y + height, x : x + width]).view(np.uint8))

        def allowed(poses: Floats) -> Flags:
            places = mapped(poses, origin)[:, 0] + window[:2] - (x, y)
            error = PEAK_ERROR * (model.diagonal + 2 * math.hypot(*origin[0])) * scales_of(poses)[:, None]
            (x0, y0), (x1, y1) = (
                (places + side * error).astype(int).clip(0, (width, height)).T for side in (-1, 1)
            )
            on_edge: Flags = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0
            return on_edge

        self._keep(
            label,
            taught,
            reading,
            self._run(label, taught, model, window).everywhere(effort, allowed),
            window,
        )

    def _keep(
        self, label: str, taught: Taught, reading: Reading, found: list[Matches], window: Window
    ) -> None:
        model, share = reading
        for matches in found:
            matches.poses[:, :2, 2] += window[:2]
            matches.verdicts.scores[:] *= share
            wanted = matches.verdicts.scores >= min(self.min_scores[label], SURE)
            if self.mask is not None:
                wanted &= on_mask(self.mask, mapped(matches.poses, _origin_of(taught, model))[:, 0])
            if wanted.any():
                self.found.append(
                    Found(label, taught, model, matches if wanted.all() else matches.take(wanted))
                )
