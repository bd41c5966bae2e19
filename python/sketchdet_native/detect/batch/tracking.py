"""Follows objects from frame to frame, and gives each an id."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from ...arrays import Floats
from ..results import Detection, Detections
from .association import Association, Boxes

# Frames are counted only if they are searched.
WHOLE_FRAME_EVERY = 10  # The whole frame is searched at least once in so many frames.
LONGEST_ABSENCE = 30  # The most frames for which a missing object keeps its id.
ESTABLISHED_SIGHTINGS = 3  # While an object that was seen so often is missing, the whole frame is searched.
# Once an object has moved by so many of its diagonals, the whole frame is searched for others that came in.
WHOLE_FRAME_TRAVEL = 0.5
VELOCITY_GAIN = 0.3  # The weight of the newest step in an object's velocity.


@dataclass
class _Track:
    number: int
    detection: Detection
    centre: Floats  # In the last frame: as it was seen, or else as it is thought to have moved.
    velocity: Floats  # Pixels a frame.
    sightings: int = 1
    absent: int = 0

    @property
    def expected(self) -> Floats:
        """Its centre in the coming frame."""
        return self.centre + self.velocity

    def see(self, detection: Detection, centre: Floats, shift: Floats, lasting: Floats) -> None:
        """Updates the track with a sighting.

        `shift` is the unexpected motion that most objects share. `lasting` is the part of it that is taken as
        a change of speed.
        """
        surprise = centre - self.expected
        if self.sightings > 1 and np.hypot(*(surprise - shift)) < np.hypot(*surprise):
            surprise, self.velocity = surprise - shift, self.velocity + lasting
        self.velocity = self.velocity + max(VELOCITY_GAIN, 1 / self.sightings) * surprise / (self.absent + 1)
        self.detection, self.centre, self.sightings, self.absent = detection, centre, self.sightings + 1, 0

    def miss(self, shift: Floats, lasting: Floats) -> None:
        """Moves an object that was not seen along with the others."""
        self.centre, self.velocity, self.absent = (
            self.expected + shift,
            self.velocity + lasting,
            self.absent + 1,
        )


def _boxes(detections: Sequence[Detection]) -> Boxes:
    corners = np.reshape([detection.box for detection in detections], (-1, 2, 2))
    labels = np.array([detection.label for detection in detections], str)
    return Boxes(corners.mean(axis=1), corners[:, 1] - corners[:, 0], labels)


class Tracker:
    """Ids count from 1, and none is given twice."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._tracks: list[_Track] = []
        self._scene: object = None
        self._flow = np.zeros(2)  # The velocity that most objects have, and that a new one starts with.
        self._last_shift = np.zeros(2)
        self._since_whole_frame = 0

    def follow(
        self, search: Callable[[Sequence[Detection] | None], Detections], scene: object
    ) -> tuple[Detections, tuple[int, ...]]:
        """The next frame's objects and their ids. `search` takes the detections to look near, or None.

        No object is followed across a change of `scene`.
        """
        if scene != self._scene:
            self._tracks, self._scene = [], scene
            self._flow = self._last_shift = np.zeros(2)
        self._since_whole_frame += 1
        present = [track for track in self._tracks if not track.absent]
        if self._is_calm(present):
            found = search([track.detection for track in present])
            owners, shift = self._owners(found)
            followed = {track.number for track in owners.values()}
            if not shift.any() and all(track.number in followed for track in present):
                return found, self._update(found, owners, shift)
        found, self._since_whole_frame = search(None), 0
        return found, self._update(found, *self._owners(found))

    def _is_calm(self, present: list[_Track]) -> bool:
        """Whether it is enough to search near these objects, and not the whole frame."""
        if not present or self._since_whole_frame >= WHOLE_FRAME_EVERY:
            return False
        # Its speed is unknown, and another may have come in with it.
        if any(track.sightings == 1 for track in present):
            return False
        if any(track.absent and track.sightings >= ESTABLISHED_SIGHTINGS for track in self._tracks):
            return False
        speeds = np.linalg.norm([track.velocity for track in present], axis=1)
        travel = self._since_whole_frame * speeds / _boxes([track.detection for track in present]).diagonals
        return bool(travel.max() < WHOLE_FRAME_TRAVEL)

    def _owners(self, found: Detections) -> tuple[dict[int, _Track], Floats]:
        """The track of each detection that has one, and the unexpected shift that they share."""
        tracks = self._tracks
        if not tracks or not found:
            return {}, np.zeros(2)
        earlier = _boxes([track.detection for track in tracks])
        rows, shift = Association(
            earlier._replace(centres=np.array([track.expected for track in tracks])),
            np.array([track.absent for track in tracks]),
            np.array([track.sightings == 1 for track in tracks]),
            _boxes(found),
            self._flow,
            found.image_size,
        ).solve()
        return {column: tracks[row] for column, row in rows.items()}, shift

    def _update(self, found: Detections, owners: dict[int, _Track], shift: Floats) -> tuple[int, ...]:
        seen, centres = {track.number for track in owners.values()}, _boxes(found).centres
        # One shift is a jolt. A second one the same way shows that the speed has changed.
        lasting = shift * (shift @ self._last_shift > 0)
        self._last_shift = shift - lasting
        for track in self._tracks:
            if track.number not in seen:
                track.miss(shift, lasting)
        for index, track in owners.items():
            track.see(found[index], centres[index], shift, lasting)
        if owners:
            self._flow = np.median([track.velocity for track in owners.values()], axis=0)
        for index, detection in enumerate(found):
            if index not in owners:
                owners[index] = _Track(next(self._numbers), detection, centres[index], self._flow)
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
