"""Searches a job's photos, and labels the fits that the exact matcher judged."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import sketchdet_native as sd
from sketchdet_native.detect.exact.poses import homography_of
from sketchdet_native.detect.exact.search import search
from sketchdet_native.detect.exact.settings import CUES
from sketchdet_native.detect.results import through
from sketchdet_native.evaluation import box_iou

from .jobs import Job, Shot

RIGHT_IOU = 0.62  # A fit whose box overlaps an object's by more than this is right.
WRONG_IOU = 0.5  # One that overlaps it by less than this is wrong. Fits between the two are left out.
COVERAGE = 5  # The column of the coverage among a match's figures.


class Examples(NamedTuple):
    """The best right fit of each object, and the wrong fits."""

    cues: NDArray[np.float32]
    is_right: NDArray[np.bool_]
    has_won: NDArray[np.bool_]  # Whether it won the competition. A wrong fit that lost does no harm.
    objects: int  # The number of objects in the photos, found or not.
    shots: int


def _labelled(
    detector: sd.Detector, shot: Shot
) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_]]:
    height, width = shot.pixels.shape[:2]
    owners = [
        (t, t.plan(model, math.hypot(height, width))) for t in detector._finder.taught for model in t.models
    ]
    found = search(shot.pixels, [plan for _, plan in owners], detector.kernels, keep_losers=True)
    labels, places = (
        np.array([owners[k][0].label for k in found.owners[:, 0]], str),
        np.zeros((len(found.poses), 2)),
    )
    for row, (taught, plan) in enumerate(owners[k] for k in found.owners[:, 0]):
        places[row] = through(homography_of(found.poses[row], plan.model), np.array([taught.sketch.origin]))[
            0
        ]
    boxes = found.figures[:, :4]
    is_cut = (boxes[:, :2] < 0).any(axis=1) | (boxes[:, 2:] > (width, height)).any(axis=1)
    is_right, has_won = np.zeros(len(labels), bool), found.owners[:, 2] == 1
    is_wrong = has_won | (len(detector.labels) == 1)
    if not shot.lists_cut_things:
        is_wrong &= ~is_cut
    for thing in shot.things:
        if len(thing.place) == 4:
            overlaps = box_iou(boxes, thing.place).ravel()
            is_on_it, is_near = overlaps > RIGHT_IOU, overlaps > WRONG_IOU
        else:
            distances = np.hypot(*(places - thing.place).T)
            is_on_it, is_near = distances < thing.reach_px, distances < 2 * thing.reach_px
        # Leave out a fit of another label that lies on the object. Telling labels apart is the competition's
        # job.
        is_wrong &= ~(is_near & (is_on_it | (labels == thing.label)))
        rows = np.flatnonzero(is_on_it & (labels == thing.label))
        if len(rows) and thing.counts:
            is_right[rows[np.argmax(found.figures[rows, COVERAGE] + found.scores[rows])]] = True
    kept = is_right | is_wrong
    return found.cues[kept], is_right[kept], has_won[kept]


def examples_of(job: Job) -> Examples:
    try:
        detector = sd.Detector(job.sketches, rigid=True, threads=1, **job.options)
    except sd.InputError:  # A generated example may be blank.
        return Examples(np.zeros((0, len(CUES)), np.float32), np.zeros(0, bool), np.zeros(0, bool), 0, 0)
    columns = zip(*(_labelled(detector, shot) for shot in job.shots), strict=True)
    objects = sum(thing.counts for shot in job.shots for thing in shot.things)
    return Examples(*map(np.concatenate, columns), objects, len(job.shots))
