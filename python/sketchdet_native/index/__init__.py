"""Sketch search: a stored index of a folder's contours, two cheap passes over it, and the full matcher."""

from .index import Index, Matches
from .update import Changes

__all__ = ["Changes", "Index", "Matches"]
