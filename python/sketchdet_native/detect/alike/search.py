"""Searches a photo for one look, twice: with the taught template, and then with one adapted to the photo.

settings.py explains likeness and resemblance, and window.py what a place and a probe are.
"""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Bytes, Flags, Floats, Ints
from ...backends import Kernels
from ...backends.structs import Probe
from ..cancellation import checkpoint
from .look import Look
from .settings import SETTINGS
from .sweeps import Sweeps, turned
from .window import compared, likeness_probe, maps_of, whitening

POSITIONS_PER_CALL = 4_000_000  # A longer scan is cut up, so that it can be interrupted.
BEST_FEW = 10  # So many of the best matches decide whether the photo holds the object at all.


class Matches(NamedTuple):
    """A row for each candidate object, best first."""

    places: Floats
    sweep: Ints  # The index of the size and angle at which it was found.
    likeness: Floats
    resemblance: Floats  # To the examples.
    presence: float  # As `Comparison.presence` gives it for the best few.

    @property
    def typical_likeness(self) -> float:
        typical = self.likeness[1 : 1 + SETTINGS.typical_count]
        return max(float(typical.sum()) / max(len(typical), 1), SETTINGS.min_typical_likeness)

    @property
    def is_strong(self) -> Flags:
        return self.likeness >= SETTINGS.sure_share * self.typical_likeness

    @property
    def sure(self) -> Ints:
        return np.flatnonzero(self.is_strong & (self.resemblance >= SETTINGS.sure_resemblance))

    @property
    def rivals(self) -> Floats:
        """The places of the best matches that are taken for clutter: all but the first and the sure ones.

        There are none if many are strong, since those may be a crowd of which the example is not typical.
        """
        is_rival = np.full(len(self.places), np.count_nonzero(self.is_strong) < SETTINGS.enough_sure)
        is_rival[:1] = is_rival[self.sure] = False
        return self.places[is_rival][: SETTINGS.max_rivals]

    def log_odds(self) -> Floats:
        """The log odds that each match is an object.

        In a crowd on a plain ground, even a poor match is one. It takes a better match where objects are few,
        or where many weak matches show that the ground fits by chance.
        """
        weak = np.count_nonzero(self.likeness < SETTINGS.weak_share * self.typical_likeness)
        clutter = max(weak / (len(self.likeness) + 1), 1 / math.sqrt(max(len(self.sure), 1)))
        share = SETTINGS.clean_threshold + clutter * (SETTINGS.clutter_threshold - SETTINGS.clean_threshold)
        matching: Floats = SETTINGS.log_odds_per_likeness * (
            self.likeness.astype(float) - share * self.typical_likeness
        )
        present = SETTINGS.log_odds_per_likeness * (self.presence - SETTINGS.present_resemblance)
        if present >= 0:
            return matching
        # The photo seems to have no such object. The odds of that add to the odds against each match.
        log_odds: Floats = -np.logaddexp(-matching, -present)
        return log_odds


class Search:
    """`scans` are the indices of the sweeps to make, and `areas` the box in which each is made."""

    def __init__(
        self,
        look: Look,
        sweeps: Sweeps,
        scans: Ints,
        areas: Floats,
        photo: Bytes,
        kernels: Kernels,
        threads: int,
    ) -> None:
        self.look, self.sweeps, self.scans, self.areas = look, sweeps, scans, areas
        self.kernels, self.threads = kernels, threads
        self.in_colour = look.in_colour and photo.ndim == 3
        self.maps = maps_of(photo, sweeps.map_sizes, kernels, threads)
        largest_scan = photo.shape[0] * photo.shape[1] / sweeps.size_range[0] ** 2
        self._scans_per_call = math.ceil(POSITIONS_PER_CALL / largest_scan)
        self._whitening = whitening(self.maps.moments[sweeps.usual_map], self.in_colour)

    def probe(self, template: Floats) -> Probe:
        return likeness_probe(template[None], self.look.weights, *self._whitening, SETTINGS.energy_floor)

    def run(self, signs: tuple[int, ...]) -> tuple[Matches, Probe]:
        """The matches, and the probe that found them. Each order of colours is tried."""
        signs = signs if self.in_colour and self.look.has_colours else signs[:1]
        trials = [self._as_taught(*self.look.as_seen(sign, self.in_colour)) for sign in signs]
        matches, taught, template, resembling = max(trials, key=lambda trial: trial[0].presence)
        if len(matches.sure) >= SETTINGS.min_sure and matches.presence >= SETTINGS.present_resemblance:
            probe, usual_log_size = self._towards(matches, template)
        elif len(rivals := matches.rivals):
            probe, usual_log_size = self._against(rivals, template, taught), self.sweeps.usual_log_size
        else:
            return matches, taught
        peaks = self._peaks(probe, SETTINGS.min_adapted_likeness, slice(None))
        return self._matches(peaks, resembling, usual_log_size), probe

    def _towards(self, matches: Matches, template: Floats) -> tuple[Probe, float]:
        """The probe of the sure matches' mean, and their mean log size."""
        sure = matches.sure
        sure = sure[:: math.ceil(len(sure) / SETTINGS.max_sure)]
        windows = self.kernels.read_appearance(self.maps, matches.places[sure], *self.look.weights.shape)
        weight = SETTINGS.example_weight
        adapted = self.probe((windows.sum(axis=0) + weight * template) / (len(sure) + weight))
        return adapted, float(self.sweeps.log_sizes[matches.sweep[sure]].sum()) / len(sure)

    def _against(self, rivals: Floats, template: Floats, taught: Probe) -> Probe:
        """The taught probe, with what it shares with the false matches taken out by ridge regression."""
        windows = self.kernels.read_appearance(self.maps, rivals, *self.look.weights.shape)
        filters = likeness_probe(windows, self.look.weights, *self._whitening, SETTINGS.energy_floor).filters
        every = taught._replace(filters=np.concatenate([taught.filters, filters]))
        likenesses = self.kernels.compare_appearance(self.maps, every, rivals, self.threads).astype(float)
        shares = np.linalg.solve(
            likenesses[:, 1:] + SETTINGS.rival_ridge * np.eye(len(rivals)), likenesses[:, 0]
        )
        distinct = taught.filters - np.einsum("k,kijc->ijc", shares, filters)
        cells = (template - taught.mean) * taught.gain
        return taught._replace(filters=distinct * ((taught.filters * cells).sum() / (distinct * cells).sum()))

    def _as_taught(self, template: Floats, resembling: Probe) -> tuple[Matches, Probe, Floats, Probe]:
        probe, least, usual = self.probe(template), SETTINGS.min_first_likeness, self.sweeps.usual_log_size
        is_usual = self.sweeps.is_usual[self.scans]
        peaks = self._peaks(probe, least, is_usual)
        matches = self._matches(peaks, resembling, usual)
        if len(matches.sure) < SETTINGS.enough_sure:
            peaks = np.concatenate([peaks, self._peaks(probe, least, ~is_usual)])
            matches = self._matches(peaks, resembling, usual)
        return matches, probe, template, resembling

    def _peaks(self, probe: Probe, least: float, chosen: Flags | slice) -> Floats:
        """Rows of sweep, x, y and likeness."""
        scans, areas, found = self.scans[chosen], self.areas[chosen], [np.zeros((0, 4), np.float32)]
        for first in range(0, len(scans), self._scans_per_call):
            checkpoint()
            batch = slice(first, first + self._scans_per_call)
            frames = self.sweeps.frames[scans[batch]]
            peaks = self.kernels.scan_appearance(self.maps, probe, frames, areas[batch], least, self.threads)
            peaks[:, 0] = scans[batch][peaks[:, 0].astype(int)]
            found.append(peaks)
        return np.concatenate(found)

    def _apart(self, places: Floats, share: float) -> Ints:
        """Non-maximum suppression: the rows further than this share of their sides from each better one."""
        ellipses = places * np.array([*share * self.look.sides, 1], np.float32)
        rows: Ints = self.kernels.keep_apart(ellipses, math.inf)
        return rows

    def _matches(self, peaks: Floats, resembling: Probe, usual_log_size: float) -> Matches:
        prior = _size_prior(self.sweeps.log_sizes - usual_log_size)
        peaks = peaks[(-peaks[:, 3] * prior[peaks[:, 0].astype(int)]).argsort(kind="stable")]
        sweep = peaks[:, 0].astype(int)
        places = self.sweeps.frames[sweep]
        places[:, :, 2] = peaks[:, 1:3]
        kept = self._apart(places, SETTINGS.one_object_distance)
        places, sweep, likeness = places[kept], sweep[kept], peaks[kept, 3]
        comparison = compared(self.maps, resembling, places, self.kernels, self.threads)
        resemblance = comparison.resemblance
        likeness = (likeness + SETTINGS.resemblance_share * (resemblance - likeness)) * prior[sweep]
        # A match that leans on a better one may be that object's wing or end.
        is_leaning = np.ones(len(places), bool)
        is_leaning[self._apart(places, SETTINGS.leaning_distance)] = False
        likeness[is_leaning] *= 1 - SETTINGS.leaning_cost
        order = (-likeness).argsort(kind="stable")
        presence = comparison.presence(order[:BEST_FEW])
        return Matches(places[order], sweep[order], likeness[order], resemblance[order], presence)

    def fitted(self, places: Floats, sweep: Ints, probe: Probe) -> Floats:
        """Each place with the width, height and angle at which its likeness peaks, within those asked for."""
        stretch, turn = math.log(SETTINGS.stretch_step), SETTINGS.turn_step_degrees
        steps = np.array([[0, 0, 0], [-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]])
        tried = _changed(np.eye(2, 3)[None], np.exp(stretch * steps[:, :2]), turn * steps[:, 2])
        trials = np.repeat(places[:, None], len(steps), axis=1)
        trials[..., :2] = (
            (places[:, :, :2] @ np.hstack(list(tried[:, :, :2]))).reshape(-1, 2, len(steps), 2).swapaxes(1, 2)
        )
        # The penalty on faint windows would shrink each box onto its object's strongest part.
        cosine = probe._replace(least_energy=1e-6)
        heights = self.kernels.compare_appearance(self.maps, cosine, trials.reshape(-1, 2, 3), self.threads)
        heights = heights.reshape(-1, len(steps))
        before, after = heights[:, 1::2], heights[:, 2::2]
        curvatures = np.maximum(2 * heights[:, :1] - before - after, 0) + SETTINGS.stiffness
        shifts = ((after - before) / (2 * curvatures)).clip(-1, 1)
        log_sizes = self.sweeps.log_sizes[sweep, None] + stretch * shifts[:, :2]
        growth = log_sizes.clip(*np.log(self.sweeps.size_range)) - self.sweeps.log_sizes[sweep, None]
        # A mirrored window turns the other way in the photo.
        sense = np.sign(places[:, 0, 0] * places[:, 1, 1] - places[:, 0, 1] * places[:, 1, 0])
        degrees, (start, end) = self.sweeps.degrees[sweep], self.sweeps.angle_range
        turns = turn * shifts[:, 2]
        if end - start < 360:
            turns = sense * ((degrees + sense * turns).clip(start, end) - degrees)
        return _changed(places, np.exp(growth), turns)


def _size_prior(log_growths: Floats) -> Floats:
    """Things of a kind are mostly of a size. A small window also fits by chance, or on an object's part."""
    costs = np.maximum(SETTINGS.larger_cost * log_growths, SETTINGS.smaller_cost * -log_growths)
    return (1 - np.minimum(costs, SETTINGS.max_size_cost)).astype(np.float32)


def _changed(places: Floats, stretches: Floats, degrees: Floats) -> Floats:
    """Each window is stretched along its own two axes, and then turned."""
    changed = np.empty((len(degrees), 2, 3))
    changed[:, :, :2] = places[:, :, :2] @ (turned(degrees) * stretches[:, None])
    changed[:, :, 2] = places[:, :, 2]
    return changed
