"""Find objects and name their parts in pen drawings, after Sadovnik and Chen (ICIP 2011)."""

from .model import InkModel
from .recognizer import InkRecognizer
from .results import InkObject, Span
from .settings import InkSettings

__all__ = ["InkModel", "InkObject", "InkRecognizer", "InkSettings", "Span"]
