"""Measures a fit: which edges are missing or extra, and how alike the photo and the model look."""

from typing import Any, NamedTuple

import numpy as np

from ...backends.constants import COARSE_POINTS, MOST_COVER_PLACES
from ..geometry import Array
from .cover import NO_COVER, Cover, find_cover
from .evidence import TINY, EdgeEvidence, ramp, share
from .fit import Fit
from .likeness import compare_colours, compare_patch
from .model import ExactModel, ExactPlan
from .photo import Photo
from .pyramid import Pyramid
from .regression import weighted_mean

COVER_POINTS = MOST_COVER_PLACES // 2  # From each judged level.


class Verdict(NamedTuple):
    cues: dict[str, float]  # In the order of `CUES` in detect/exact/settings.py, which says what each one is.
    resolution: int
    visible: float
    coverage: float
    clutter: float
    residual_px: float
    contrast: float
    length_px: float
    seen: Array


def _levels(pyramid: Pyramid, model: ExactModel, fit: Fit, options: Any) -> tuple[int, int]:
    """The numbers of the fine and the coarse level."""
    diagonal_px = fit.pose.scale * model.diagonal
    as_taught = int(pyramid.level_for(fit.pose.scale * model.resolutions[0].pixel))
    finest = max(int(pyramid.level_within(2 * diagonal_px / options.fine_diagonal_px)), as_taught)
    coarse = int(pyramid.level_within(diagonal_px / options.coarse_diagonal_px))
    fine = max(fit.level if fit.complete else min(fit.level - 1, coarse), finest)
    return fine, max(coarse, fine)


def _infer_cover(evidence: list[EdgeEvidence], options: Any) -> Cover:
    places = np.concatenate([edges.points.places[:COVER_POINTS] for edges in evidence])
    gains = [
        (edges.in_frame * (1 - (1 + options.seen_cost) * edges.seen))[:COVER_POINTS] for edges in evidence
    ]
    return find_cover(places, np.concatenate(gains), options.cover_cost * len(places))


def judge(photo: Photo, plan: ExactPlan, fit: Fit, order: int, settings: Any) -> Verdict:
    model, pyramid, options = plan.model, photo.pyramid(plan.model), settings.cues
    fine_level, coarse_level = _levels(pyramid, model, fit, options)
    evidence = [EdgeEvidence(pyramid, model, fit.pose, fine_level, None, settings)]
    if coarse_level > fine_level:
        evidence.append(EdgeEvidence(pyramid, model, fit.pose, coarse_level, COARSE_POINTS, settings))
    fine, coarse, cover = evidence[0], evidence[-1], _infer_cover(evidence, options)
    for edges in evidence:
        edges.hide(cover)
    clutters = [edges.clutter_shares(cover.with_rim(model.diagonal)) for edges in evidence]
    clutter, clutter_fine, surrounding, worst_spot = clutters[0]
    step = 2 * coarse.slope + 1  # About the height of an edge, in grey levels.
    patch = compare_patch(photo, model, fit.pose, cover, step / 3)
    whole = compare_patch(photo, model, fit.pose, NO_COVER, step / 3) if len(cover.bands) else patch
    colour = compare_colours(photo, model, fit.pose, order, cover, settings.colours)

    found, expected, hidden = fine.profiles, fine.gain * fine.contrast, fine.in_frame - fine.visible
    is_near = (coarse.profiles.skew < settings.fit.most_skew) & (
        coarse.profiles.slope > settings.fit.faintest_slope
    )
    cues = {
        "visible": fine.visible.mean(),
        "seen_fine": weighted_mean(fine.seen, fine.visible),
        "seen_coarse": weighted_mean(coarse.seen, coarse.visible),
        "whole_seen": coarse.seen.mean(),
        "nearby": weighted_mean(is_near, coarse.visible),
        "merged": weighted_mean(fine.merged, fine.visible),
        "weakest_direction": coarse.weakest_direction(),
        "seen_under_cover": (fine.seen * (1 - fine.visible)).mean() / (hidden.mean() + 0.05),
        "edges_beside": fine.chance_of_edge(),
        "clutter_fine": clutter_fine,
        "clutter_coarse": clutters[-1][1],
        "surrounding": surrounding,
        "worst_spot": worst_spot,
        "residual": weighted_mean(np.abs(found.offset), fine.seen),
        "uneven_contrast": weighted_mean(
            np.abs(found.slope - expected) / (found.slope + expected + TINY), fine.seen
        ),
        "faintness": 1 / (1 + coarse.slope / 8),
        "thinness": ramp(fine.edges.softness - weighted_mean(found.softness, fine.seen), 0, 1),
        "correlation": patch.correlation,
        "similarity": patch.similarity,
        "whole_correlation": whole.correlation,
        "whole_similarity": whole.similarity,
        "tone_error": share(patch.error, step),
        "worst_tones": share(patch.worst_error, step),
        "unchanged": patch.unchanged if model.has_ground else colour.unchanged,
        "colour_mismatch": colour.mismatch,
        "hue_mismatch": colour.mismatch * colour.colourfulness,
        "colours_alike": colour.alike,
        "hues_alike": colour.alike * colour.colourfulness,
        "edge_length": share(fine.length_px, 200),
        "relative_edge_length": share(fine.edges.length, 4 * model.diagonal),
        "texture": np.abs(fine.contrast - fine.contrast.mean()).mean() / (fine.contrast.mean() + TINY),
        "polar": fine.points.polar.mean(),
        "has_ground": model.has_ground,
        "solid": model.kind == "solid",
        "stretchy": plan.freedom.stretch > 1 and not plan.freedom.tilt,
    }
    # Edges are also missed where a part merely varies. So a cover counts as hiding the part only where the
    # tones have changed too.
    visible = max(cues["visible"], fine.in_frame.mean() * (1 - patch.changed))
    return Verdict(
        cues={name: float(value) for name, value in cues.items()},
        resolution=fine.resolution,
        visible=visible,
        coverage=fine.seen.mean(),
        clutter=clutter,
        residual_px=np.sqrt(weighted_mean(np.square(found.offset * fine.points.step), fine.seen))
        * 2**fine_level,
        contrast=fine.gain,
        length_px=fine.length_px * 2**fine_level,
        seen=fine.seen > 0.5,
    )
