"""Finds the rigid objects of all labels in a photo, and makes detections of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...backends.structs import SAME_ORDER, SWAPPED_ORDER, UNKNOWN_ORDER
from ...errors import OptionError
from ...io.orientation import Channels
from ..options import DEFAULT_MIN_SCORE
from ..results import Detection
from ..stages.views import Views
from .match import ExactFit, Found, cut_outs
from .pose_grid import Plan
from .poses import pose_of
from .search import search
from .settings import EFFORT_FACTORS, SETTINGS
from .teach import Taught

Window = tuple[int, int, int, int]
VISIBLE_SLACK = 0.03  # Subtracted from `min_visible`, since the visible share is only estimated.


@dataclass(frozen=True)
class Finder:
    """What a detector's exact searches have in common. `channels` is the order of colours in arrays."""

    taught: Sequence[Taught]
    effort: str
    min_visible: float
    channels: str | None
    kernels: Kernels

    def find(
        self,
        views: Views,
        min_scores: Mapping[str, float],
        mask: Flags | None,
        near: Sequence[Detection] | None,
        threads: int,
    ) -> list[Detection]:
        """The detections, best first. After those that reach their label's least score comes the best that
        does not.

        With `near`, each label is searched for only around its own earlier detections.
        """
        if views.edges is None:
            return self._search(views, views.pixels, min_scores, mask, near, threads)
        if not all(taught.has_outline for taught in self.taught):
            raise OptionError(
                "edges: a crop is matched on the photo's own gradients; give an outline to use an edge map"
            )
        drawn = np.asarray(cv2.convertScaleAbs(views.edges, alpha=-255, beta=255), np.uint8)
        any_score = dict.fromkeys(min_scores, 0)
        outlines = self._search(views, drawn, any_score, mask, near, threads, as_lines=True)
        return self._refined(views, outlines, mask, threads)

    def _refined(
        self, views: Views, outlines: list[Detection], mask: Flags | None, threads: int
    ) -> list[Detection]:
        """Searches the photo around each sure fit of an edge map, and takes the photo's match if it is sure
        too.

        Otherwise the edge map's fit stays, and its clutter becomes NaN to say so.
        """
        found = []
        for outline in outlines:
            is_sure, least = outline.score >= DEFAULT_MIN_SCORE, {outline.label: DEFAULT_MIN_SCORE}
            exact = self._search(views, views.pixels, least, mask, [outline], threads) if is_sure else []
            assert isinstance(outline._fit, ExactFit)
            inexact = replace(outline, _fit=outline._fit._replace(clutter=math.nan))
            found.append(exact[0] if exact and exact[0].score >= DEFAULT_MIN_SCORE else inexact)
        return sorted(found, key=lambda detection: -detection.score)

    def _order(self, example: Channels, photo: Channels) -> int:
        """Whether red and blue have changed places between an example and a photo."""
        first, second = ((self.channels or kind) if kind == "array" else kind for kind in (example, photo))
        if first == second != "unknown":
            return SAME_ORDER
        return SWAPPED_ORDER if {first, second} == {"rgb", "bgr"} else UNKNOWN_ORDER

    def _search(
        self,
        views: Views,
        pixels: Bytes,
        min_scores: Mapping[str, float],
        mask: Flags | None,
        near: Sequence[Detection] | None,
        threads: int,
        as_lines: bool = False,
    ) -> list[Detection]:
        diagonal = math.hypot(views.height, views.width)
        labels = min_scores if near is None else {detection.label for detection in near}
        owners = [
            (taught, taught.plan(model, diagonal))
            for taught in self.taught
            if taught.label in labels
            for model in (taught.lines[:1] if as_lines else taught.models)
        ]
        plans, asked = [plan for _, plan in owners], {}
        x0, y0, x1, y1 = 0, 0, views.width, views.height
        if near is not None:
            numbers, poses = _earlier_poses(owners, near)
            x0, y0, x1, y1 = _clipped(_around_poses([plans[k] for k in numbers], poses), views)
            poses[:, :2, 2] -= (x0, y0)
            asked = {"near_plans": numbers, "near_poses": poses}
        elif mask is not None:
            x0, y0, x1, y1 = _clipped(_around_mask(plans, mask), views)
        if x0 >= x1 or y0 >= y1:
            return []
        if mask is not None:
            asked["mask"] = mask[y0:y1, x0:x1].view(np.uint8)
        examples = (taught.sketch.example for taught, _ in owners)
        orders = [
            self._order(example.channels, views.channels) if example else SAME_ORDER for example in examples
        ]
        matches = search(
            pixels[y0:y1, x0:x1],
            plans,
            self.kernels,
            threads,
            orders=orders,
            min_visible=max(self.min_visible - VISIBLE_SLACK, 0),
            effort=EFFORT_FACTORS[self.effort],
            **asked,
        ).raised([taught.odds_factor for taught, _ in owners])
        if x0 or y0:
            matches.poses[:, :2, 2] += (x0, y0)
            matches.figures[:, :4] += (x0, y0, x0, y0)
        least = np.array([min_scores[taught.label] for taught, _ in owners])
        is_wanted = matches.scores >= least[matches.owners[:, 0]]
        rows = [*is_wanted.nonzero()[0].tolist(), *(~is_wanted).nonzero()[0][:1].tolist()]
        boxes = np.minimum(np.maximum(matches.figures[rows, :4], 0), (views.width, views.height) * 2)
        found, detections = Found(owners, matches, orders), []
        for row, box, cut_out, number, (score, coverage, clutter, residual, contrast) in zip(
            rows,
            boxes.tolist(),
            cut_outs(views.pixels, boxes, found.overhang),
            matches.owners[rows, 0].tolist(),
            matches.figures[rows, 4:].tolist(),
            strict=True,
        ):
            fit = ExactFit(found, row, coverage, clutter, residual, contrast, cut_out)
            detections.append(Detection(owners[number][0].label, score, tuple(box), fit))
        return detections


def _earlier_poses(owners: list[tuple[Taught, Plan]], near: Sequence[Detection]) -> tuple[list[int], Floats]:
    """For each earlier detection and each model of its label, the model's index and its pose."""
    numbers, poses = [], []
    for detection in near:
        for number, (taught, plan) in enumerate(owners):
            if taught.label == detection.label:
                numbers.append(number)
                poses.append(pose_of(detection.pose.homography, plan.model))
                poses[-1][2] *= plan.freedom.tilt
    return numbers, np.reshape(poses, (-1, 3, 3))


def _around_poses(plans: list[Plan], poses: Floats) -> Floats:
    bounds = np.array([np.inf, np.inf, -np.inf, -np.inf])
    for plan, pose in zip(plans, poses, strict=True):
        corners = plan.model.hull @ pose[:2, :2].T + pose[:2, 2]
        margin = SETTINGS.queue.near_reach * plan.model.diagonal * math.hypot(*pose[:2, 0])
        bounds[:2] = np.minimum(bounds[:2], corners.min(axis=0) - margin)
        bounds[2:] = np.maximum(bounds[2:], corners.max(axis=0) + margin)
    return bounds


def _around_mask(plans: list[Plan], mask: Flags) -> Floats:
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    margin = max(plan.reach_px for plan in plans) if width else 0
    return np.array([x - margin, y - margin, x + width + margin, y + height + margin])


def _clipped(bounds: Floats, views: Views) -> Window:
    x0, y0, x1, y1 = np.rint(bounds.clip(0, (views.width, views.height) * 2)).astype(int).tolist()
    return x0, y0, x1, y1
