"""Gives each edge of a photo to one object. A match loses if better ones explain the edges it rests on."""

from typing import Any

import numpy as np

from ...boxes import box_overlap
from ..deadline import checkpoint
from ..geometry import Array, cross, norm, unit
from .duel import duel
from .edge_model import normal_of, perpendicular, shapes_apart
from .gradient import DIRECTIONS, direction_of
from .match import SURE, Match, common_area
from .photo import Photo

CLAIMED_POINTS = 64  # The first of a model's points stand for it.
LEAST_SIMILARITY = 0.1  # A match that looks no more like its model still has a merit.
OUTLINE_LIKENESS = 0.7  # Stands for that of a bare outline, which has no picture to be like.
NEIGHBOUR_DISTANCE = 0.35  # Diagonals between the middles of two objects, at least.
LENT_WEIGHT = 0.75  # Of an edge that a match has only because its crop held a neighbour.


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
        opposite = (expected >> (direction ^ DIRECTIONS // 2)) * ~self.is_polar
        is_inner = self.outwardness < 0.97 * norm(places) / winner.model.radius
        return (expected >> direction | opposite) & 1 == 1, is_inner

    def lies_within(self, winner: Match) -> bool:
        """Whether most of it is in a winner's hull, or just around it. Rods that cross have one box, too."""
        hull, places = winner.model.hull, winner.pose.to_model(self.places)
        depths = cross(unit(np.roll(hull, -1) - hull), places[:, None] - hull)
        return bool(3 * (depths >= -winner.model.diagonal / 20).all(axis=1).sum() >= 2 * len(places))


def _similarity(match: Match) -> float:
    """How much a match looks like its example, in all of its picture, hidden or not."""
    cues = match.verdict.cues
    return float(max(min(cues["whole_similarity"], cues["whole_correlation"]), LEAST_SIMILARITY))


def _rank(match: Match) -> float:
    """Sure matches go first, by the length of edge that they account for, less what they get wrong."""
    if match.score < SURE:
        return match.score
    verdict, cues = match.verdict, match.verdict.cues
    found = verdict.coverage + cues["merged"] * cues["visible"] / 2
    likeness = np.sqrt(_similarity(match)) * (1 - cues["surrounding"])
    merit = np.sqrt(match.chance) * verdict.length_px * found**1.5 * (1 - verdict.clutter) ** 2
    return float(1 + merit * (likeness if match.model.has_ground else OUTLINE_LIKENESS))


def _are_neighbours(a: Match, b: Match) -> bool:
    distance = norm(a.pose.middle - b.pose.middle)
    return a.model is b.model and bool(distance > NEIGHBOUR_DISTANCE * a.model.diagonal * a.pose.scale)


def _is_echo(match: Match, winner: Match, options: Any) -> bool:
    """Where an example's ground repeats, as the holes of a board do, its edges also fit one step aside."""
    if match.model is not winner.model or not match.model.has_ground:
        return False
    area, common = common_area(match.box, np.array([match.box, winner.box]))
    return bool(
        common > options.echo_overlap * area
        and _similarity(match) < options.echo_similarity * _similarity(winner)
    )


def _beaten_by(match: Match, winners: list[Match], options: Any) -> Match | None:
    """The winner that takes most from a match, or None if the match stands."""
    claim, strongest, most = Claim(match), None, 0
    taken = np.zeros(len(claim.places))
    for winner in winners:
        has_same_box = box_overlap(match.box, winner.box) > options.same_box
        if (has_same_box and claim.lies_within(winner)) or _is_echo(match, winner, options):
            return winner
        shared, is_inner = claim.shared_with(winner)
        # A crop of touching parts holds edges of its neighbours, which are not theirs to give away.
        is_neighbour = match.score >= SURE and _are_neighbours(match, winner)
        if is_neighbour:
            shared &= ~is_inner
        taken = np.maximum(taken, shared * (LENT_WEIGHT if is_neighbour else 1))
        if shared.sum() > most:
            strongest, most = winner, shared.sum()
    return strongest if taken.sum() >= options.most_shared * match.verdict.coverage * len(taken) else None


def _are_rivals(a: Match, b: Match, options: Any) -> bool:
    """Whether two matches are different accounts of one object, whose pictures can be compared."""
    differ = a.model is not b.model or shapes_apart(a.pose.affine, b.pose.affine).item() > a.pose.scale / 2
    return bool(differ and a.model.kind == b.model.kind and box_overlap(a.box, b.box) > options.same_box)


def compete(photo: Photo, matches: list[Match], options: Any) -> set[Match]:
    """The winners."""
    boxes = np.reshape([match.box for match in matches], (-1, 4))
    stands = np.zeros(len(matches), bool)
    challengers: dict[Match, list[Match]] = {}  # Of each winner.
    for k, match in sorted(enumerate(matches), key=lambda entry: -_rank(entry[1])):
        checkpoint()
        near = np.flatnonzero(stands & (common_area(match.box, boxes) > 0))
        winner = _beaten_by(match, [matches[other] for other in near], options)
        if winner is None:
            stands[k], challengers[match] = True, []
        elif match.score >= SURE and _rank(match) > options.close_merit * _rank(winner):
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
