"""Runs a detector over many images and writes the results to files, as `sketchdet detect` does."""

from ..detect.batch.query import Result
from ..io.camera import Camera
from .job import Tally, run
from .outputs import Outputs

__all__ = ["Camera", "Outputs", "Result", "Tally", "run"]
