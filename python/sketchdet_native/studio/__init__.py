"""The studio: a page on which to search by drawing, teach by pointing and read ink.

It needs the `studio` extra.
"""

from .app import create_app
from .server import address, default_index, listen

__all__ = ["address", "create_app", "default_index", "listen"]
