"""Gives each edge of a photo to one object. A match loses if better ones explain the edges it rests on."""

from typing import Any

import numpy as np

from ...boxes import box_overlap
from ..deadline import checkpoint
from ..geometry import Array, cross, norm, unit
from .duel import duel
from .edge_model import normal_of, perpendicular, shapes_apart
from .gradient import DIRECTIONS, direction_of
from .match import SURE, Match, boxes_meet
from .photo import Photo

CLAIMED_POINTS = 64  # The first of a model's points stand for it.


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


def _rank(match: Match) -> float:
    """Sure matches go first, by the length of edge that they account for, less what they get wrong."""
    if match.score < SURE:
        return match.score
    verdict, cues = match.verdict, match.verdict.cues
    right = (verdict.coverage + cues["merged"] * cues["visible"] / 2) * (1 - verdict.clutter)
    return float(1 + np.sqrt(match.chance) * verdict.length_px * right**2 * (1 + cues["polar"] / 20))


def _beaten_by(match: Match, winners: list[Match], options: Any) -> Match | None:
    """The winner that takes most from a match, or None if the match stands."""
    claim, strongest, most = Claim(match), None, 0
    taken = np.zeros(len(claim.places), bool)
    for winner in winners:
        overlap = box_overlap(match.box, winner.box)
        if overlap > options.same_box and claim.lies_within(winner):
            return winner
        shared, is_inner = claim.shared_with(winner)
        # A crop of touching parts holds edges of its neighbours, which are not theirs to give away.
        if winner.model is match.model and match.score >= SURE and overlap < options.same_box / 2:
            shared &= ~is_inner
        taken |= shared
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
        near = np.flatnonzero(stands & boxes_meet(match.box, boxes))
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
