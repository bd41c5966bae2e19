"""Read the lines of a scan, photo or screenshot as strokes."""

from .tracing import trace

__all__ = ["trace"]
