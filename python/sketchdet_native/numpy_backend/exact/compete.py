"""Gives each edge of a photo to one object. A match loses if better ones explain most of its edges."""

from typing import Any

import numpy as np

from ...backends.constants import CLAIMED_POINTS, GRADIENT_DIRECTIONS, SURE_SCORE
from ...boxes import box_overlap, common_area
from ..deadline import checkpoint
from ..geometry import Array, cross, norm, unit
from .duel import duel
from .edge_model import normal_of, perpendicular, shapes_apart
from .gradient import direction_of
from .match import Match
from .photo import Photo


class Claim:
    """The seen edges of a match, in the photo."""

    def __init__(self, match: Match) -> None:
        edges, pose = match.model.at(match.verdict.resolution), match.pose
        seen = np.flatnonzero(match.verdict.seen[:CLAIMED_POINTS])
        self.normals = unit(normal_of(pose.affine, perpendicular(edges.points.normals[seen])))
        self.places = pose.to_photo(edges.points.places[seen]) + self.normals * pose.spread
        self.outwardness = norm(edges.points.places[seen]) / match.model.radius
        self.is_polar, self.pixel_px = edges.points.polar[seen] != 0, edges.pixel * pose.scale

    def shared_with(self, winner: Match) -> tuple[Array, Array]:
        """Which edges a winner explains, and which lie nearer to the claim's middle than to the winner's."""
        places = winner.pose.to_model(self.places - self.normals * winner.pose.spread)
        expected, _ = winner.edges_for(winner.pose.scale / self.pixel_px).look_up(places)
        normals = winner.pose.normals_to_model(self.normals)
        direction = direction_of(normals.real, normals.imag)
        opposite = (expected >> (direction ^ GRADIENT_DIRECTIONS // 2)) * ~self.is_polar
        is_inner = self.outwardness < 0.97 * norm(places) / winner.model.radius
        return (expected >> direction | opposite) & 1 == 1, is_inner

    def lies_within(self, winner: Match) -> bool:
        """Whether two thirds of it lie in a winner's convex hull, or just outside it."""
        hull, places = winner.model.hull, winner.pose.to_model(self.places)
        depths = cross(unit(np.roll(hull, -1) - hull), places[:, None] - hull)
        return bool(3 * (depths >= -winner.model.diagonal / 20).all(axis=1).sum() >= 2 * len(places))


def _similarity(match: Match, options: Any) -> float:
    """How much a match looks like its example, in all of its picture, hidden or not."""
    cues = match.verdict.cues
    return float(max(min(cues["whole_similarity"], cues["whole_correlation"]), options.least_similarity))


def _rank(match: Match, options: Any) -> float:
    """Sure matches go first, by their merit: the length of edge that they account for, reduced by what they
    get wrong. The others follow by their score.
    """
    if match.score < SURE_SCORE:
        return match.score
    verdict, cues = match.verdict, match.verdict.cues
    found = verdict.coverage + cues["merged"] * cues["visible"] / 2
    likeness = np.sqrt(_similarity(match, options)) * (1 - cues["surrounding"])
    merit = np.sqrt(match.chance) * verdict.length_px * found**1.5 * (1 - verdict.clutter) ** 2
    return float(1 + merit * (likeness if match.model.has_ground else options.outline_likeness))


def _are_neighbours(a: Match, b: Match, options: Any) -> bool:
    distance = norm(a.pose.middle - b.pose.middle)
    return a.model is b.model and bool(
        distance > options.neighbour_distance * a.model.diagonal * a.pose.scale
    )


def _is_echo(match: Match, winner: Match, options: Any) -> bool:
    """Whether it is the winner's object again, shifted to the side, where the example's ground repeats."""
    if match.model is not winner.model or not match.model.has_ground:
        return False
    area, common = common_area(match.box, np.array([match.box, winner.box]))
    return bool(
        common > options.echo_overlap * area
        and _similarity(match, options) < options.echo_similarity * _similarity(winner, options)
    )


def _beaten_by(match: Match, winners: list[Match], options: Any) -> Match | None:
    """If the winners leave the match too few edges, the one that shares most with it; or else None."""
    claim, strongest, most = Claim(match), None, 0
    taken = np.zeros(len(claim.places))
    for winner in winners:
        has_same_box = box_overlap(match.box, winner.box) > options.same_box_iou
        if (has_same_box and claim.lies_within(winner)) or _is_echo(match, winner, options):
            return winner
        shared, is_inner = claim.shared_with(winner)
        # An example that was cropped among touching parts includes edges of its neighbours. So a neighbouring
        # winner takes only the edges nearer to its own middle, and they count for less.
        is_neighbour = match.score >= SURE_SCORE and _are_neighbours(match, winner, options)
        if is_neighbour:
            shared &= ~is_inner
        taken = np.maximum(taken, shared * (options.neighbour_edge_weight if is_neighbour else 1))
        if shared.sum() > most:
            strongest, most = winner, shared.sum()
    return strongest if taken.sum() >= options.most_shared * match.verdict.coverage * len(taken) else None


def _are_rivals(a: Match, b: Match, options: Any) -> bool:
    """Whether two matches explain one object in different ways, and so can duel."""
    differ = a.model is not b.model or shapes_apart(a.pose.affine, b.pose.affine).item() > a.pose.scale / 2
    return bool(differ and a.model.kind == b.model.kind and box_overlap(a.box, b.box) > options.same_box_iou)


def compete(photo: Photo, matches: list[Match], options: Any) -> set[Match]:
    """The winners."""
    boxes = np.reshape([match.box for match in matches], (-1, 4))
    stands = np.zeros(len(matches), bool)
    challengers: dict[Match, list[Match]] = {}  # The close losers to each winner.
    for k, match in sorted(enumerate(matches), key=lambda entry: -_rank(entry[1], options)):
        checkpoint()
        near = np.flatnonzero(stands & (common_area(match.box, boxes) > 0))
        winner = _beaten_by(match, [matches[other] for other in near], options)
        if winner is None:
            stands[k], challengers[match] = True, []
        elif match.score >= SURE_SCORE and _rank(match, options) > options.duel_merit_share * _rank(
            winner, options
        ):
            challengers[winner].append(match)

    def after_duels(holder: Match) -> Match:
        for rival in challengers[holder]:
            if (
                _are_rivals(rival, holder, options)
                and duel(photo, rival, holder, options.duel_diagonal_px) > options.duel_margin
            ):
                holder = rival
        return holder

    return set(map(after_duels, challengers))
