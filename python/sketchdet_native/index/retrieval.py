"""One search: gathers evidence on the photos, from cheap cues on all of them to costly ones on a few."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from ..arrays import Bytes, Flags, Floats, Ints, product
from ..backends import Kernels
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
from .embedding import load_embedder
from .lines import find_lines, frame
from .ranking import Neighbourhood, best_first, standard
from .regions import Regions, describe_drawing, descriptors, find_regions
from .scribbles import scribbled_strokes
from .store import Store
from .summary import Photo
from .sureness import sureness
from .tracing import MOSAIC_WINDOWS, Window, trace_windows

SCRIBBLE_SHARE = 0.7  # Of the scribbles' mean descriptor, which is taken off a sketch's.
WINDOW_CHANCE_SHARE = 0.3  # Of a photo's chance score, which counts against its windows when they are chosen.
WINDOWS_PER_PHOTO = 3  # The most that the scan of one photo passes on to be traced.
SIZE_SLACK = 1.3  # The factor by which a window may lie outside the sizes asked for.
MIN_SCORE = 0.001  # Scores are kept this far from 0 and 1, so that their log odds are finite.


class Retrieval:
    """Photos are known by their rows in `catalogue`. Each `add_` method adds one kind of evidence."""

    def __init__(self, store: Store, kernels: Kernels, workers: int) -> None:
        self._store, self._kernels = store, kernels
        # Handing the tables to a single other thread would cost a quarter of their scan.
        self._map: Callable[..., Iterable[Any]] = (
            partial(ordered_map, workers=workers) if workers > 1 else map
        )
        self.catalogue = read_catalogue(store, kernels, workers)
        self._embeddings = self.catalogue.embeddings
        count = len(self.catalogue.names)
        self._cues = np.zeros(count)  # The weighted standard scores of layout, embedding and marks.
        self._fits = np.zeros(count)  # As `ranking.above_baseline` gives them.
        self._scores = np.zeros(count)  # Of the best detection, in the photos that were opened.
        self._cosines: Floats | None = None  # Between the embeddings of each photo and the nearest sketch.
        self._has_feedback = False
        self._region_matches: list[Floats] = []  # For each sketch.

    def relevance(self) -> Floats:
        """The first call settles the photos' neighbours, so it comes after all but `add_detections`."""
        smoothed = self._neighbourhood.smoothed(self._evidence())
        if self._has_feedback:  # Marks are the user's word on what is right, so no fit overrules them.
            return smoothed
        return smoothed + ranking.clear_fit_bonus(self._fits)

    def sureness(self, rows: Sequence[int]) -> list[str]:
        relevance = self._neighbourhood.smoothed(self._evidence())
        cosines = None if self._cosines is None else self._neighbourhood.smoothed(self._cosines)
        return [
            sureness(
                relevance[row], self._fits[row], self._scores[row], None if cosines is None else cosines[row]
            )
            for row in rows
        ]

    def _evidence(self) -> Floats:
        """For each photo alone, before its neighbours count."""
        return self._cues + ranking.FIT_WEIGHT * self._fits

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        pool = best_first(self._evidence(), ranking.POOL_PHOTOS)
        if self._embeddings:
            vectors = self._embeddings.vectors[pool]
            return Neighbourhood(pool, product(vectors, vectors.T))
        regions = self.catalogue.regions[pool]
        if self._has_feedback:
            photos = regions, self._appearances[pool]
            return Neighbourhood(pool, ranking.photo_likeness(*photos, *photos))
        return Neighbourhood(pool, ranking.layout_likeness(regions, regions))

    @cached_property
    def _appearances(self) -> Ints:
        """They are read only for marked photos, since they do nothing for a sketch alone."""
        return self._store.appearances(self.catalogue.numbers)

    def add_feedback(self, liked: Sequence[int | Bytes], unliked: Sequence[int | Bytes]) -> None:
        """Each photo is a row, or the pixels of one from elsewhere."""
        self._has_feedback = bool(liked or unliked)
        weight = ranking.EMBEDDING_WEIGHT if self._embeddings else 1
        self._cues += weight * ranking.feedback(self._likeness(liked), self._likeness(unliked))

    def _likeness(self, photos: Sequence[int | Bytes]) -> Floats:
        if not photos:
            return np.zeros((len(self._cues), 0))
        if self._embeddings:
            return product(self._embeddings.vectors, np.array([self._embedded(photo) for photo in photos]).T)
        regions, appearances = zip(*map(self._described, photos), strict=True)
        return ranking.photo_likeness(
            self.catalogue.regions, self._appearances, np.array(regions), np.array(appearances)
        )

    def _described(self, photo: int | Bytes) -> tuple[Regions, Ints]:
        """Its regions and its appearance."""
        if isinstance(photo, int):
            return self.catalogue.regions[photo], self._appearances[photo]
        height, width = photo.shape[:2]
        lines = Photo("", width, height, find_lines(photo, self._kernels)).unpacked()
        appearance = describe_appearance(photo, self._kernels)
        if len(appearance) != self._appearances.shape[1]:  # The stored ones are of an earlier recipe.
            appearance = np.zeros_like(self._appearances[0])
        return find_regions(lines, frame(width, height)), appearance

    def _embedded(self, photo: int | Bytes) -> Floats:
        assert self._embeddings
        model, mean, vectors = self._embeddings
        if isinstance(photo, int):
            return np.asarray(vectors[photo])
        embedder = load_embedder(model)
        return np.asarray(embedder.embed([embedder.photo_picture(photo)])[0] - mean)

    def add_likeness(self, detector: Detector) -> None:
        """How much each photo looks like the sketch as a whole. This reads no edge table."""
        sketches = list(chain(*detector.sketches.values()))
        self._region_matches = list(map(self._layout, sketches, _models(detector)))
        layouts = [matches.max(axis=1) for matches in self._region_matches]
        self._cues += standard(np.transpose(layouts)).max(axis=1)
        if self._embeddings:
            model, _, photos = self._embeddings
            vectors = load_embedder(model).embed_sketches(sketches) - model.scribble
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
            cosines = product(photos, vectors.astype(np.float32).T)
            self._cosines = cosines.max(axis=1)
            self._cues += ranking.EMBEDDING_WEIGHT * standard(cosines).max(axis=1)

    def _layout(self, sketch: Sketch, model: Model) -> Floats:
        """As (photo, region): the match with the sketch at its best angle."""
        paths = [contour.path for contour in sketch.contours]
        poses = np.concatenate([describe_drawing([path @ turn.T for path in paths]) for turn in turns(model)])
        vectors = descriptors(poses) - SCRIBBLE_SHARE * _scribble_descriptor()
        best: Floats = ranking.layout_match(self.catalogue.regions, vectors, poses["aspect"]).max(axis=2)
        return best

    def add_outlines(self, detector: Detector, windows: int) -> None:
        """Scans every edge table, and traces this many windows for each sketch. Follows `add_likeness`.

        Half of the windows lie in the photos that are most relevant so far. The others are the scan's best
        places of any size, so that a small object in a photo of something else is found too.
        """
        chance, effort = self.catalogue.chance, EFFORTS[detector.effort]
        relevant = best_first(self._cues, windows // 3)
        for model, matches in zip(_models(detector), self._region_matches, strict=True):
            scanned = self._scan(model, RANKING_SIZES, np.arange(len(chance)))
            promising = best_first(scanned.score.max(axis=1) - WINDOW_CHANCE_SHARE * chance, windows // 2)
            log_odds = np.maximum(
                self._trace(
                    model, effort, *self._scanned_windows(model, relevant[: windows // 6], promising)
                ),
                self._trace(model, effort, relevant, self._region_windows(matches, relevant)),
            )
            self._fits = np.maximum(self._fits, ranking.above_baseline(log_odds - self._chance_log_odds))

    @cached_property
    def _chance_log_odds(self) -> Floats:
        """How much better than in the average photo any sketch fits in each, as it does in clutter."""
        chance = self.catalogue.chance
        log_odds: Floats = ranking.CHANCE_WEIGHT * (chance - chance.mean())
        return log_odds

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
        scores = found.score - WINDOW_CHANCE_SHARE * self.catalogue.chance[rows, None]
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

    def _trace(self, model: Model, effort: Effort, rows: Ints, found: Windows) -> Floats:
        """The log odds of the best fit in each photo's windows, or minus infinity where there is none."""
        photos = {row: self._store.photo(int(self.catalogue.numbers[row])) for row in set(rows)}
        is_present = [photos[row] is not None for row in rows]
        places = np.flatnonzero(self._has_allowed_size(model, rows, found.size) & is_present)

        def trace(some: Ints) -> Floats:
            lines = {row: photo.unpacked() for row in set(rows[some]) if (photo := photos[row])}
            windows = [Window(lines[rows[k]], found.x[k], found.y[k], found.size[k]) for k in some]
            return trace_windows(model, windows, effort, self._kernels)

        mosaics = [places[start : start + MOSAIC_WINDOWS] for start in range(0, len(places), MOSAIC_WINDOWS)]
        best = np.full(len(self._fits), -np.inf)
        for some, log_odds in zip(mosaics, self._map(trace, mosaics), strict=True):
            np.maximum.at(best, rows[some], log_odds)
        return best

    def add_detections(self, rows: Sequence[int], detections: Iterable[Detections]) -> None:
        """What the detector finds in a photo itself replaces the fit that was traced in its stored lines."""
        if not rows:
            return
        self._scores[rows] = [found.scores.max(initial=0) for found in detections]
        scores = self._scores[rows].clip(MIN_SCORE, 1 - MIN_SCORE)
        log_odds = np.log(scores / (1 - scores)) - self._chance_log_odds[rows]
        # The two measures have different zeros, so the detections are shifted to agree in the median photo.
        self._fits[rows] = (log_odds - np.median(log_odds - self._fits[rows])).clip(0)


def _models(detector: Detector) -> list[Model]:
    return list(chain(*detector.models.values()))


@cache
def _scribble_descriptor() -> Floats:
    mean: Floats = descriptors(np.concatenate(list(map(describe_drawing, scribbled_strokes())))).mean(axis=0)
    return mean
