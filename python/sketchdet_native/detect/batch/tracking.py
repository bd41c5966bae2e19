"""Follows objects from frame to frame, and gives each an id."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from ...arrays import Floats
from ..results import Detection, Detections

# In frames that are searched.
WHOLE_FRAME_EVERY = 10
LONGEST_ABSENCE = 30
ESTABLISHED = 3  # An object that was seen so often is looked for everywhere while it is missing.
# In diagonals of an object's box.
REACH = 0.75  # How far it may lie from where it is expected.
REACH_PER_ABSENT_FRAME = 0.03
MOST_GROWTH = 1.6  # Of that diagonal, either way, between two sightings.
VELOCITY_GAIN = 0.3  # The weight of the newest step.


@dataclass
class _Track:
    number: int
    detection: Detection
    velocity: Floats  # Pixels a frame.
    sightings: int = 1
    absent: int = 0

    @property
    def expected(self) -> Floats:
        """Its centre in the coming frame."""
        return np.asarray(_centre(self.detection) + (self.absent + 1) * self.velocity)

    def see(self, detection: Detection) -> None:
        step = (_centre(detection) - _centre(self.detection)) / (self.absent + 1)
        self.velocity = self.velocity + max(VELOCITY_GAIN, 1 / self.sightings) * (step - self.velocity)
        self.detection, self.sightings, self.absent = detection, self.sightings + 1, 0


def _centre(detection: Detection) -> Floats:
    x0, y0, x1, y1 = detection.box
    return np.array([(x0 + x1) / 2, (y0 + y1) / 2])


def _diagonals(detections: Sequence[Detection]) -> Floats:
    boxes = np.array([each.box for each in detections])
    return np.asarray(np.maximum(np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T), 1))


class Tracker:
    """Ids count from 1, and none is given twice."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._tracks: list[_Track] = []
        self._scene: object = None
        self._since_whole_frame = 0

    def follow(
        self, search: Callable[[Sequence[Detection] | None], Detections], scene: object
    ) -> tuple[Detections, tuple[int, ...]]:
        """The next frame's objects and their ids. `search` takes the detections to look near, or None.

        No object is followed across a change of `scene`.
        """
        if scene != self._scene:
            self._tracks, self._scene = [], scene
        self._since_whole_frame += 1
        present = [track for track in self._tracks if not track.absent]
        is_missing = any(track.absent and track.sightings >= ESTABLISHED for track in self._tracks)
        if present and not is_missing and self._since_whole_frame < WHOLE_FRAME_EVERY:
            found = search([track.detection for track in present])
            owners = self._owners(found)
            if {track.number for track in present} <= {track.number for track in owners.values()}:
                return found, self._update(found, owners)
        found, self._since_whole_frame = search(None), 0
        return found, self._update(found, self._owners(found))

    def _owners(self, found: Detections) -> dict[int, _Track]:
        """The track of each detection that has one, the nearest pairs first."""
        tracks = self._tracks
        if not tracks or not found:
            return {}
        earlier, absent = (
            [track.detection for track in tracks],
            np.array([[track.absent] for track in tracks]),
        )
        sizes = _diagonals(earlier)[:, None]
        offsets = np.array([track.expected for track in tracks])[:, None] - [_centre(each) for each in found]
        gaps = np.linalg.norm(offsets, axis=2) / sizes
        rows, columns = np.nonzero(
            (gaps < REACH + REACH_PER_ABSENT_FRAME * absent)
            & (np.abs(np.log(_diagonals(found) / sizes)) < np.log(MOST_GROWTH))
            & (np.array([[each.label] for each in earlier]) == found.labels)
        )
        owners: dict[int, _Track] = {}
        taken = set()
        for pair in np.argsort((gaps + REACH_PER_ABSENT_FRAME * absent)[rows, columns], kind="stable"):
            row, column = int(rows[pair]), int(columns[pair])
            if row not in taken and column not in owners:
                owners[column] = tracks[row]
                taken.add(row)
        return owners

    def _update(self, found: Detections, owners: dict[int, _Track]) -> tuple[int, ...]:
        seen = {track.number for track in owners.values()}
        for track in self._tracks:
            track.absent += track.number not in seen
        for index, detection in enumerate(found):
            if index in owners:
                owners[index].see(detection)
            else:
                owners[index] = _Track(next(self._numbers), detection, np.zeros(2))
                self._tracks.append(owners[index])
        self._tracks = [
            track
            for track in self._tracks
            if not track.absent
            or (
                track.absent <= LONGEST_ABSENCE
                and ((track.expected >= 0) & (track.expected <= found.image_size)).all()
            )
        ]
        return tuple(owners[index].number for index in range(len(found)))
