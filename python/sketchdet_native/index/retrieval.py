"""One search: gathers evidence on the photos, from cheap cues on all of them to costly ones on a few."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from ..arrays import Bytes, Flags, Floats, Ints, product
from ..backends import Kernels
from ..backends.tuning import REVIEW
from ..detect.batch.ordered import ordered_map
from ..detect.detector import Detector
from ..detect.effort import EFFORTS, Effort
from ..detect.results import Detections
from ..detect.template import Model
from ..sketch import Sketch
from . import ranking
from .appearance import describe_appearance
from .catalogue import read_catalogue
from .coarse_scan import PLACING_SIZES, RANKING_SIZES, CoarseScan, Windows, turns
from .embedding import load_embedder, photo_picture, sketch_picture
from .lines import find_lines, frame
from .ranking import Neighbourhood, best_first, standard
from .regions import Regions, describe_drawing, descriptors, find_regions
from .scribbles import scribbled_strokes
from .store import Store
from .summary import Photo
from .tracing import MOSAIC_WINDOWS, Window, trace_windows

SCRIBBLE_SHARE = 0.7  # Of the scribbles' mean descriptor, which is taken off a sketch's.
SMALL_OBJECT_CHANCE = 0.3  # The share of a photo's chance score that counts against a window of any size.
WINDOWS_PER_PHOTO = 3
MOST_SHORTFALL = 4.0  # In log odds. A trace in the stored lines that is worse than this missed the object.
SIZE_SLACK = 1.3  # A window may be this far outside the sizes asked for.


class Retrieval:
    """Photos are known by their rows in `catalogue`."""

    def __init__(self, store: Store, kernels: Kernels, workers: int) -> None:
        self._store, self._kernels = store, kernels
        # Handing the tables to a single other thread would cost a quarter of their scan.
        self._map: Callable[..., Iterable[Any]] = (
            partial(ordered_map, workers=workers) if workers > 1 else map
        )
        self.catalogue = read_catalogue(store, kernels, workers)
        self._embeddings = self.catalogue.embeddings
        count = len(self.catalogue.names)
        self._cues = np.zeros(count)
        self._fits = np.full(count, ranking.LEAST_LOG_ODDS)
        self._log_odds = np.full(count, -np.inf)
        self._chance = np.zeros(count)
        self._trust, self._has_feedback = 0.0, False
        self._neighbourhood: Neighbourhood | None = None
        self._region_matches: list[Floats] = []  # For each sketch.

    def relevance(self) -> Floats:
        own = self._cues + ranking.FIT_WEIGHT * (self._fits - ranking.CHANCE_WEIGHT * self._chance)
        if self._neighbourhood is None:
            self._neighbourhood = self._neighbours(best_first(own, ranking.POOL))
        sure = self._trust * (self._log_odds - ranking.LEAST_TRUSTED).clip(0)
        if self._has_feedback:
            sure = sure.clip(max=ranking.MOST_SURE_WITH_FEEDBACK)
        relevance: Floats = self._neighbourhood.smoothed(own) + sure
        return relevance

    def _neighbours(self, pool: Ints) -> Neighbourhood:
        if self._embeddings:
            vectors = self._embeddings.vectors[pool]
            return Neighbourhood(pool, product(vectors, vectors.T), ranking.SEMANTIC_SMOOTHING)
        regions = self.catalogue.regions[pool]
        if self._has_feedback:
            photos = regions, self._appearances[pool]
            likeness, smoothing = ranking.photo_likeness(*photos, *photos), ranking.FEEDBACK_SMOOTHING
        else:
            likeness, smoothing = ranking.layout_likeness(regions, regions), ranking.SKETCH_SMOOTHING
        # Less the mean, or a photo that resembles all would be everyone's neighbour.
        return Neighbourhood(pool, likeness - likeness.mean(axis=0), smoothing)

    @cached_property
    def _appearances(self) -> Ints:
        """Only `add_feedback` has them read, since they do nothing for a sketch alone."""
        return self._store.appearances(self.catalogue.numbers)

    def add_feedback(self, liked: Sequence[int | Bytes], unliked: Sequence[int | Bytes]) -> None:
        """Each photo is a row, or the pixels of one from elsewhere."""
        self._has_feedback = bool(liked or unliked)
        weight = ranking.LIKE_WEIGHT if self._embeddings is None else ranking.SEMANTIC_LIKE_WEIGHT
        self._cues += weight * ranking.feedback(self._likeness(liked), self._likeness(unliked))

    def _likeness(self, photos: Sequence[int | Bytes]) -> Floats:
        if not photos:
            return np.zeros((len(self._cues), 0))
        if self._embeddings is None:
            regions, appearances = zip(*map(self._described, photos), strict=True)
            return ranking.photo_likeness(
                self.catalogue.regions, self._appearances, np.array(regions), np.array(appearances)
            )
        _, mean, own = self._embeddings
        vectors = [
            own[each] if isinstance(each, int) else self._embed([photo_picture(each)])[0] - mean
            for each in photos
        ]
        return product(own, np.array(vectors).T)

    def _described(self, photo: int | Bytes) -> tuple[Regions, Ints]:
        """Its regions and its appearance."""
        if isinstance(photo, int):
            return self.catalogue.regions[photo], self._appearances[photo]
        height, width = photo.shape[:2]
        lines = Photo("", width, height, find_lines(photo, self._kernels)).unpacked()
        return find_regions(lines, frame(width, height)), describe_appearance(photo)

    def _embed(self, pictures: list[Bytes]) -> Floats:
        assert self._embeddings
        return load_embedder(self._embeddings.model).embed(pictures)

    def add_likeness(self, detector: Detector) -> None:
        """How much each photo looks like the sketch as a whole. This reads no edge table."""
        sketches = list(chain(*detector.sketches.values()))
        self._region_matches = [self._layout(*each) for each in zip(sketches, _models(detector), strict=True)]
        layouts = [each.max(axis=1) for each in self._region_matches]
        self._cues += ranking.LAYOUT_WEIGHT * standard(np.transpose(layouts)).max(axis=1)
        if self._embeddings:
            model, _, own = self._embeddings
            vectors = self._embed([sketch_picture(sketch) for sketch in sketches]) - model.scribble
            self._cues += ranking.MEANING_WEIGHT * standard(product(own, vectors.astype(np.float32).T)).max(
                axis=1
            )

    def _layout(self, sketch: Sketch, model: Model) -> Floats:
        """As (photo, region): the match with the sketch at its best angle."""
        paths = [contour.path for contour in sketch.contours]
        poses = np.concatenate([describe_drawing([path @ turn.T for path in paths]) for turn in turns(model)])
        vectors = descriptors(poses) - SCRIBBLE_SHARE * _scribble_descriptor()
        best: Floats = ranking.layout_match(self.catalogue.regions, vectors, poses["aspect"]).max(axis=2)
        return best

    def add_outlines(self, detector: Detector, windows: int) -> None:
        """Scans every edge table, and traces so many windows for each sketch. Follows `add_likeness`."""
        models, chance = _models(detector), self.catalogue.chance
        self._chance = chance - chance.mean()
        scanned = [self._scan(model, RANKING_SIZES, np.arange(len(chance))) for model in models]
        scores = [each.favouring_large.max(axis=1) - chance for each in scanned]
        self._cues += ranking.SCAN_WEIGHT * standard(np.transpose(scores)).max(axis=1)
        # Half go to the photos that seem most relevant so far: to their regions, and to what the scan found.
        # The rest go to the best places of any size, so that a small object in a photo of something else is
        # found too.
        relevant, effort = best_first(self._cues, windows // 3), EFFORTS[detector.effort]
        for model, own, matches in zip(models, scanned, self._region_matches, strict=True):
            promising = best_first(own.score.max(axis=1) - SMALL_OBJECT_CHANCE * chance, windows // 2)
            self._trace(model, effort, *self._scanned_windows(model, relevant[: windows // 6], promising))
            self._trace(model, effort, relevant, self._region_windows(matches, relevant))
        self._trust = ranking.trust(self._log_odds)

    def _scan(self, model: Model, sizes: Sequence[float], rows: Ints) -> Windows:
        scan = CoarseScan([model], sizes, self._kernels)
        batches = self._map(scan.windows, self._store.tables(self.catalogue.numbers[rows]))
        return Windows(*map(np.concatenate, zip(*batches, strict=True)))

    def _scanned_windows(self, model: Model, relevant: Ints, promising: Ints) -> tuple[Ints, Windows]:
        """The best large window of each relevant photo, and as many of any size as photos are promising.

        The first value has their photos' rows.
        """
        rows = np.union1d(relevant, promising)
        found = self._scan(model, PLACING_SIZES, rows)
        found.score[~self._has_allowed_size(model, rows[:, None], found.size)] = -np.inf
        chosen = np.zeros(found.score.shape, bool)
        scores = found.score - SMALL_OBJECT_CHANCE * self.catalogue.chance[rows, None]
        scores[scores < np.sort(scores, axis=1)[:, [-WINDOWS_PER_PHOTO]]] = -np.inf
        chosen.flat[best_first(scores.ravel(), len(promising))] = True
        chosen[np.arange(len(rows)), found.favouring_large.argmax(axis=1)] |= np.isin(rows, relevant)
        return rows[chosen.nonzero()[0]], Windows(*(column[chosen] for column in found))

    def _region_windows(self, matches: Floats, rows: Ints) -> Windows:
        """Each photo's region that looks most like the sketch. It frames even a much bent object."""
        best = self.catalogue.regions[rows, matches[rows].argmax(axis=1)]
        x, y, log_size = (best[name].astype(float) for name in ("x", "y", "size"))
        return Windows(matches[rows].max(axis=1), x, y, np.exp(log_size))

    def _has_allowed_size(self, model: Model, rows: Ints, sizes: Floats) -> Flags:
        least, greatest = model.poses.size or (0, math.inf)
        sizes_px = sizes * self.catalogue.diagonals[rows]
        allowed: Flags = (least / SIZE_SLACK <= sizes_px) & (sizes_px <= greatest * SIZE_SLACK)
        return allowed

    def _trace(self, model: Model, effort: Effort, rows: Ints, found: Windows) -> None:
        photos = {row: self._store.photo(int(self.catalogue.numbers[row])) for row in set(rows)}
        is_present = [photos[row] is not None for row in rows]
        places = np.flatnonzero(self._has_allowed_size(model, rows, found.size) & is_present)

        def trace(some: Ints) -> Floats:
            lines = {row: photo.unpacked() for row in set(rows[some]) if (photo := photos[row])}
            windows = [Window(lines[rows[k]], found.x[k], found.y[k], found.size[k]) for k in some]
            return trace_windows(model, windows, effort, self._kernels)

        mosaics = [places[start : start + MOSAIC_WINDOWS] for start in range(0, len(places), MOSAIC_WINDOWS)]
        for some, log_odds in zip(mosaics, self._map(trace, mosaics), strict=True):
            np.maximum.at(self._fits, rows[some], ranking.fit_score(log_odds, found.size[some]))
            np.maximum.at(self._log_odds, rows[some], log_odds)

    def add_detections(self, verified: Iterable[tuple[int, Detections]]) -> None:
        """What the matcher finds in a photo itself replaces what was traced in its stored lines.

        Only its sureness is the mean of both, since each is a noisy measure of the same fit.
        """
        for row, found in verified:
            scores = found.scores.clip(1e-6, 1 - 1e-6)
            log_odds, boxes = np.log(scores / (1 - scores)) / REVIEW.verifier_weight, found.boxes
            sizes = np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T).clip(1) / max(math.hypot(*found.image_size), 1)
            self._fits[row] = ranking.fit_score(log_odds, sizes).max(initial=ranking.LEAST_LOG_ODDS)
            best = log_odds.max(initial=-np.inf)
            self._log_odds[row] = (best + max(self._log_odds[row], best - MOST_SHORTFALL)) / 2


def _models(detector: Detector) -> list[Model]:
    return list(chain(*detector.models.values()))


@cache
def _scribble_descriptor() -> Floats:
    mean: Floats = descriptors(np.concatenate(list(map(describe_drawing, scribbled_strokes())))).mean(axis=0)
    return mean
