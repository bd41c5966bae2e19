"""Many images in, results out: inputs, the ordered parallel run, writers, and Ray Data."""

from .job import Tally, run
from .many import Result
from .outputs import Outputs

__all__ = ["Outputs", "Result", "Tally", "run"]
