"""Turns the boxes that a user calls right or wrong into marks, or into further examples."""

import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..arrays import Flags, Floats
from ..boxes import box_overlap
from ..errors import OptionError
from ..sketch import Contour, Sketch
from ..sketch.example.close_up import close_up, frame_of, oval_in
from ..sketch.example.taught import from_plain_box
from ..world.top_view import TopView
from .alike.marks import Mark, frames_of
from .alike.recall import recall_scores
from .alike.settings import SETTINGS
from .options import DEFAULT_MIN_SCORE, Poses
from .results import Detection
from .stages.views import Views

Marked: TypeAlias = Iterable[Detection | Sequence[float]] | Floats
Marking: TypeAlias = Marked | Mapping[str, Marked]

MIN_OVERLAP = 0.2  # Of a box with the candidate that it means, whose middle must also lie in its oval.
SMALLEST_SIDE_PX = 4
MAX_NEW_EXAMPLES = 3
MARK_SIDE_PX = 128  # The most that a mark's close-up has, as the root of its area.


class Claim(NamedTuple):
    """What the user says of a box. Without a label, it is about whatever was found there."""

    box: Floats
    label: str | None
    is_right: bool
    candidate: Detection | None = None  # That it is about.


def claims_of(
    marking: Marking, is_right: bool, labels: Collection[str], frame: tuple[int, int]
) -> Iterator[Claim]:
    name = "right" if is_right else "wrong"
    lone = next(iter(labels)) if len(labels) == 1 else None
    by_label: Any = marking if isinstance(marking, Mapping) else {None: marking}
    for given, marked in by_label.items():
        if not isinstance(marked, Iterable):
            raise OptionError(f"{name}: expected a list of boxes or detections, got {type(marked).__name__}")
        for item in marked:
            is_detection = isinstance(item, Detection)
            label = given if given is not None else item.label if is_detection else lone
            if label is not None and label not in labels:
                raise OptionError(f"{name}: there is no label {label!r}; the labels are {list(labels)}")
            yield Claim(_checked_box(item.box if is_detection else item, name, frame), label, is_right)


def _checked_box(item: Any, name: str, frame: tuple[int, int]) -> Floats:
    try:
        box = np.array(item, float)
    except (TypeError, ValueError):
        box = np.zeros(0)
    if box.shape != (4,) or not np.isfinite(box).all():
        raise OptionError(
            f"{name}: expected a list of detections or of boxes (x0, y0, x1, y1), got {item!r:.60} in it"
        )
    inside: Floats = box.clip(0, frame * 2)
    if (inside[2:] <= inside[:2]).any():
        raise OptionError(
            f"{name}: the box {tuple(box.tolist())} is empty, or outside the {frame[0]}x{frame[1]} image"
        )
    return inside


def from_above(view: TopView, photo: Views, claims: Sequence[Claim]) -> tuple[Views, list[Claim]]:
    """In a plane's top view, where the search runs. Each box is carried over by the oval in it."""
    ovals = [view.from_photo(oval_in(claim.box.tolist())) for claim in claims]
    boxes = [np.r_[oval.min(axis=0), oval.max(axis=0)].clip(0, view.size * 2) for oval in ovals]
    moved = [
        claim._replace(box=box) for claim, box in zip(claims, boxes, strict=True) if (box[2:] > box[:2]).all()
    ]
    return Views(view.of(photo.pixels), None, photo.channels), moved


def _meant(claim: Claim, boxes: Floats, is_sure: Flags, has_label: Flags, rigid: bool) -> int | None:
    box = claim.box
    offsets = np.hypot(*((boxes[:, :2] + boxes[:, 2:] - box[:2] - box[2:]) / (box[2:] - box[:2]) / 2).T)
    # A missed object may lie half under one that was found.
    is_near = offsets <= np.where(is_sure & (claim.is_right and not rigid), SETTINGS.same_place, 0.5)
    overlaps = box_overlap(boxes, box) * (is_near & has_label)
    return int(overlaps.argmax()) if overlaps.max(initial=0) >= MIN_OVERLAP else None


def matched(claims: Sequence[Claim], candidates: Sequence[Detection], rigid: bool) -> list[Claim]:
    """The claims that can be learned from, each with its candidate. Only a missed object may have none."""
    boxes = np.array([candidate.box for candidate in candidates]).reshape(-1, 4)
    labels = np.array([candidate.label for candidate in candidates], str)
    is_sure = np.array([candidate.score >= DEFAULT_MIN_SCORE for candidate in candidates], bool)
    usable, lost = [], 0
    for claim in claims:
        has_label = np.ones(len(labels), bool) if claim.label is None else labels == claim.label
        row = _meant(claim, boxes, is_sure, has_label, rigid)
        if row is not None:
            usable.append(claim._replace(label=candidates[row].label, candidate=candidates[row]))
        elif claim.is_right and (rigid or (claim.box[2:] - claim.box[:2]).min() < SMALLEST_SIDE_PX):
            lost += 1
        elif claim.is_right:
            if claim.label is None:
                raise OptionError("right: say which label a missed object has, as in right={label: boxes}")
            usable.append(claim._replace(candidate=None))
    if lost:
        cause = (
            "no part fits there at the sizes and angles asked for"
            if rigid
            else f"a side is under {SMALLEST_SIDE_PX} pixels"
        )
        warnings.warn(f"right: nothing was learned from {lost} of the boxes, as {cause}", stacklevel=3)
    return usable


def with_examples(
    label: str, sketches: Sequence[Sketch], claims: Sequence[Claim], views: Views, poses: Poses
) -> tuple[Sketch, ...]:
    """The label's sketches. If all are drawings, crops of the marked objects that they missed are added.

    Each crop is put into the drawings' units, so that the detector's range of `scale` applies to it too.
    """
    if any(sketch.is_photo for sketch in sketches):
        return tuple(sketches)
    scale, examples = math.sqrt(math.prod(poses.scale or (1, 1))), []
    missed = [
        claim.box
        for claim in claims
        if claim.label == label
        and claim.is_right
        and (claim.candidate is None or claim.candidate.score < SETTINGS.min_outline_score)
    ]
    for box in missed[:MAX_NEW_EXAMPLES]:
        (contour,), example = from_plain_box(views.pixels, box.tolist())
        (x, y), (x0, y0, x1, y1) = np.divide(example.corner, scale).tolist(), (box / scale).tolist()
        example = replace(
            example, corner=(x, y), unit=1 / scale, box=(x0, y0, x1, y1), channels=views.channels
        )
        examples.append(Sketch([Contour(contour.points / scale, True)], None, example))
    return (*sketches, *examples)


def standing(candidates: Sequence[Detection], rescored: Sequence[Detection]) -> list[Detection]:
    """The candidates that the user saw as detections, surest first, with their scores before any marks."""
    by_fit = {id(candidate._fit): candidate for candidate in candidates}
    return [by_fit[id(detection._fit)] for detection in rescored if detection.score >= DEFAULT_MIN_SCORE]


def marks_of(
    label: str, sketches: Sequence[Sketch], claims: Sequence[Claim], found: Sequence[Detection], views: Views
) -> list[Mark]:
    """One label's new marks. `found` is what the user saw."""
    judged = [
        (claim.candidate, claim.is_right) for claim in claims if claim.candidate and claim.label == label
    ]
    if any(sketch.is_photo for sketch in sketches) and not all(is_right for _, is_right in judged):
        # A false detection may look much like the true ones. Its mark must not take the whole crowd along.
        marked = {candidate for candidate, _ in judged}
        unmarked = [candidate for candidate in found if candidate.label == label and candidate not in marked]
        surest = unmarked[: int(SETTINGS.bystander_share * len(unmarked))]
        if len(unmarked) >= SETTINGS.bystanders:
            judged += [
                (bystander, True) for bystander in surest[:: math.ceil(len(surest) / SETTINGS.bystanders)]
            ]
    marks = []
    for candidate, is_right in judged:
        picture = close_up(views.pixels, frames_of([candidate], sketches)[0], MARK_SIDE_PX)
        marks.append(Mark(picture, views.channels, candidate.score, is_right))
    for box in (claim.box for claim in claims if claim.label == label and claim.candidate is None):
        frame = frame_of(box.tolist())
        width, height = frame.diagonal().tolist()
        picture = close_up(views.pixels, frame, MARK_SIDE_PX)
        marks.append(
            Mark(picture, views.channels, float(recall_scores(np.ones(1))[0]), True, (width, height))
        )
    return marks
