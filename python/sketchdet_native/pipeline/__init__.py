"""Many images in, results out: inputs, the ordered parallel run, writers, and Ray Data."""

from ..detect.batch.query import Result
from ..io.camera import Camera
from .job import Tally, run
from .outputs import Outputs

__all__ = ["Camera", "Outputs", "Result", "Tally", "run"]
