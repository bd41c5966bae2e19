"""Generated sample pictures for each of the studio's views, so that it can be tried without a folder."""

from .shelf import Samples

__all__ = ["Samples"]
