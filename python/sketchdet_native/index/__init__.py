"""Sketch search: a stored index of a folder's contours, cheap cues that rank it, and the full matcher."""

from .index import Index
from .matches import Matches
from .update import Changes

__all__ = ["Changes", "Index", "Matches"]
