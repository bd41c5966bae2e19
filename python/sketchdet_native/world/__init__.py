"""World coordinates: a camera that is calibrated to a plane, and its pictures as seen from straight above."""

from .plane import Plane

__all__ = ["Plane"]
