"""A generated job for each of the studio's views, so that it shows what it does without a folder."""

from .shelf import Samples

__all__ = ["Samples"]
