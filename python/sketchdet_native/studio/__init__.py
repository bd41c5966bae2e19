"""The studio: a page on which to count, inspect, search by drawing and read ink.

It needs the `studio` extra.
"""

from .app import create_app
from .server import address, default_index, listen

__all__ = ["address", "create_app", "default_index", "listen"]
