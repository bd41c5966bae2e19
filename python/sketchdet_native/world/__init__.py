"""World coordinates: calibrates a camera to a plane, so that detections come in millimetres."""

from .plane import Plane

__all__ = ["Plane"]
