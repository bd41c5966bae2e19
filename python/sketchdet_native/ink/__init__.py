"""Read pages of ink, find objects and name their parts, after Sadovnik and Chen (ICIP 2011)."""

from .model import InkModel
from .recognizer import InkRecognizer
from .results import InkObject, Span
from .settings import InkSettings

__all__ = ["InkModel", "InkObject", "InkRecognizer", "InkSettings", "Span"]
