"""What an index works out from a photo's lines, so that a search need not."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..backends import Kernels
from ..detect.batch.ordered import ordered_map
from ..detect.detector import Detector
from .coarse_scan import RANKING_SIZES, CoarseScan
from .edge_table import make_table
from .lines import Lines, frame, unpack_lines
from .regions import Regions, find_regions
from .scribbles import scribbles

RECIPE = 4  # Raise it when any field of a `Summary` changes. Stored ones are then made again.
CHANCE_SCRIBBLES = 12  # The chance score is the mean over this many.


class Photo(NamedTuple):
    name: str  # Its path below the folder, with forward slashes.
    width: int
    height: int
    lines: bytes

    def unpacked(self) -> Lines:
        return unpack_lines(self.lines, self.width, self.height)


class Summary(NamedTuple):
    table: bytes
    regions: Regions
    chance: float  # The coarse scan's mean score for scribbles. It is high in a photo that matches anything.


def summarise(photo: Photo, kernels: Kernels) -> Summary:
    lines = photo.unpacked()
    table = make_table(lines, photo.width, photo.height, kernels)
    chance = _scribble_scan(kernels).peaks([table]).favouring_large.max(axis=2).mean()
    return Summary(table, find_regions(lines, frame(photo.width, photo.height)), float(chance))


def summarise_all(photos: list[Photo], kernels: Kernels, workers: int) -> Iterable[Summary]:
    return ordered_map(lambda photo: summarise(photo, kernels), photos, workers)


@cache
def _scribble_scan(kernels: Kernels) -> CoarseScan:
    (models,) = Detector(scribbles()[:CHANCE_SCRIBBLES], backend="python").models.values()
    return CoarseScan(models, RANKING_SIZES, kernels)
