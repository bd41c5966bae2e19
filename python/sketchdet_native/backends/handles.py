"""The types of the objects that the kernels make and take back.

Each backend has classes of its own with these names. Python only passes their objects from one kernel to the
next, so most show no member here. These classes serve the type checker, and are never instantiated.
"""

from typing import Protocol

from numpy.typing import ArrayLike

from ..arrays import Bytes, Floats, Ints


class Network(Protocol):
    """The boundary network, with its weights."""

    def run(self, picture: Bytes, threads: int, /) -> Bytes:
        """The boundary map, at half the picture's size. cpp/boundaries/network.h gives its channels."""


class Level(Protocol):
    """The contours of a picture at one resolution, in the pixels of its boundary map."""

    @property
    def edgels(self) -> Floats:
        """Rows of x, y, the normal's x and y, strength and angle, contour by contour."""

    @property
    def starts(self) -> Ints:
        """The first edgel of each contour, and then the number of edgels."""

    @property
    def lines(self) -> Floats:
        """The contours as straight lines: rows of x0, y0, x1, y1 and strength."""


class Layer:
    """The tables of one picture that serve half an octave of object sizes."""


class Templates:
    """A sketch as the dense scan reads it."""


class PartModel:
    """A sketch as the matcher of parts reads it."""


class Outline:
    """A sketch as the tracer reads it."""


class Verifier:
    """The network that scores a fit's cues, with its weights."""


class FigureNetwork:
    """The network that reviews a fit's crop, with its weights."""


class AppearanceMaps(Protocol):
    """A photo as `describe_picture` gives it, at several resolutions."""

    @property
    def moments(self) -> Floats:
        """(resolution, 2, 11): each channel's mean and variance."""


class DistanceTensor(Protocol):
    def distances(self) -> Ints:
        """(orientation, y, x), in the whole numbers of `TensorOptions`."""

    def line_costs(self, lines: ArrayLike, /) -> Floats:
        """The mean distance along each line."""


class RangeTree(Protocol):
    def query(self, box: ArrayLike, /) -> Ints:
        """The sorted indices of the points in the box."""


class Pyramid:
    """A photo at full size and at each half of that, for the exact matcher."""


class Responses:
    """Maps of the edge directions in one level of a `Pyramid`, which the exact scan reads."""


class EdgeModel:
    """The edge points of a rigid object, at one or more resolutions."""


class ExactModel:
    """All that was taught of one look of a rigid object: its edges, appearance and symmetry."""


class ExactPlan:
    """An `ExactModel` with the poses in which a search tries it."""


class ExactMethod:
    """The exact matcher's tuned numbers and the weights of its score."""
