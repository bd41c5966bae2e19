"""Turns a decomposed sketch into the tables that the kernels search with.

They are in the unit frame, where the sketch's bounding box is centred on the origin and has a diagonal of 1.
"""

from .model import Model

__all__ = ["Model"]
