"""Reads pen drawings: finds the objects on a page and names their parts.

`InkRecognizer` finds many categories at once, and `InkModel` one category and its parts. docs/ink.md says how
to use them, and docs/ink-model.md how they work. The code uses these terms:

stroke: one line of the pen, from touching down to lifting.
group: a set of strokes that may be one object.
page network: labels every stroke of a page, and sorts the strokes into groups (`page/`).
layout: a tree of one category's parts, as in Sadovnik and Chen, ICIP 2011 (`pictorial/`).
verifier, namer: a model's two small networks. One scores a group, and the other names its strokes' parts.
claim: a group with a category and a score. Claims compete for strokes, and the winners become `InkObject`s.
stray: a stroke that belongs to no object.
"""

from .model import InkModel
from .recognizer import InkRecognizer
from .results import InkObject, Span
from .settings import InkSettings

__all__ = ["InkModel", "InkObject", "InkRecognizer", "InkSettings", "Span"]
