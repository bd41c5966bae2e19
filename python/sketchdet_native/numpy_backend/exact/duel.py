"""Decides between two matches of one object, by reading the photo where their pictures differ."""

import numpy as np

from ...backends.structs import SWAPPED_ORDER, UNKNOWN, UNKNOWN_ORDER
from ..geometry import Array, Points, nearest_pixels, point, single
from .match import Match
from .photo import Photo
from .profile import read_tones
from .regression import regress


def _pixel_centres(photo: Photo, first: Array, second: Array, most_diagonal_px: float) -> Points:
    """The centres of the pixels around both boxes, thinned so that the diagonal has at most about so many."""
    start = np.maximum(np.minimum(first[:2], second[:2]) - 1, 0)
    end = np.minimum(np.maximum(first[2:], second[2:]) + 1, (photo.width, photo.height))
    stride = 1 + int(np.hypot(*(end - start)) / most_diagonal_px)
    x, y = (np.arange(np.floor(start[k]), end[k], stride) + 0.5 for k in (0, 1))
    return point(x, y[:, None]).ravel()


def _expected(match: Match, places: Points, in_colour: bool) -> tuple[Array, Array]:
    """The tones that a match expects, by plane and place, and where it expects any."""
    model, in_model = match.model, match.pose.to_model(places)
    edges = model.at(match.verdict.resolution)
    is_known = (
        edges.pixels_at(in_model)[0] if model.kind == "solid" else edges.look_up(in_model)[1] != UNKNOWN
    )
    level = int(model.picture.level_for(model.in_picture.scale / match.pose.scale))
    tones = read_tones(model.picture, level, in_model, model.in_picture)
    if not in_colour:
        return tones.mean(axis=0), is_known
    return np.broadcast_to(tones[:: -1 if match.order == SWAPPED_ORDER else 1], (3, len(places))), is_known


def duel(photo: Photo, first: Match, second: Match, most_diagonal_px: float) -> float:
    """1 if the photo looks like the first match where the two differ, -1 if like the second, or near 0."""
    places = _pixel_centres(photo, first.box, second.box, most_diagonal_px)
    in_colour = photo.has_colour and first.model.has_colours and second.model.has_colours
    (a, knows_a), (b, knows_b) = (_expected(match, places, in_colour) for match in (first, second))
    colours = single(nearest_pixels(photo.pixels, places)).T
    readings = [colours if in_colour else colours.mean(axis=0)]
    if in_colour and UNKNOWN_ORDER in (first.order, second.order):
        readings.append(colours[::-1])  # Take the order of red and blue in which either match fits best.
    a, b, known = a.ravel(), b.ravel(), np.resize(single(knows_a & knows_b), a.size)
    seen = min(
        map(np.ravel, readings), key=lambda tones: float(regress(np.array([a, b]), tones, known).error.min())
    )
    a, b = regress(np.array([a, b]), seen, known).tones
    # Each pixel votes for the match whose tone it is nearer to. Its weight is the fourth power of the
    # difference between the two, so one real difference outweighs slight ones all along the edges.
    half, weights = (a - b) / 2, known * (a - b) ** 4
    votes = np.clip((seen - b - half) * half / (half * half + 1e-6), -1, 1)
    return float((weights * votes).sum() / (weights.sum() + 1))
