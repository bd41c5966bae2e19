"""Finds objects in photos from one sketch or one example, on a CPU.

    import sketchdet_native as sd

    for found in sd.Detector("swan.svg").detect("lake.jpg"):
        print(found.label, found.score, found.box)

Start with `help(sd.Detector)` to find, count, locate or inspect objects, and `help(sd.Sketch)` to teach it.
`Plane` gives positions in millimetres, and `Index` searches a photo collection. `InkRecognizer` and
`InkModel` read pen drawings and diagrams.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .version import __version__ as __version__

if TYPE_CHECKING:
    from . import kernels
    from .detect.detector import Detector
    from .detect.draw import draw
    from .detect.results import DetectedPart, Detection, Detections, Difference, Pose
    from .detect.scene import Scene
    from .errors import InputError, LimitError, OptionError
    from .index import Index
    from .ink import InkModel, InkRecognizer
    from .ink.files import iter_drawings, read_drawings
    from .io.pen_drawing import Drawing
    from .sketch import Contour, Sketch, decompose
    from .world import Plane


__all__ = [
    "Contour",
    "DetectedPart",
    "Detection",
    "Detections",
    "Detector",
    "Difference",
    "Drawing",
    "Index",
    "InkModel",
    "InkRecognizer",
    "InputError",
    "LimitError",
    "OptionError",
    "Plane",
    "Pose",
    "Scene",
    "Sketch",
    "decompose",
    "draw",
    "iter_drawings",
    "kernels",
    "read_drawings",
]

# Each name's module is imported on first use, so that a process pays only for what it calls.
_HOMES = {
    "detect.detector": ["Detector"],
    "io.pen_drawing": ["Drawing"],
    "errors": ["InputError", "LimitError", "OptionError"],
    "index": ["Index"],
    "ink": ["InkModel", "InkRecognizer"],
    "detect.draw": ["draw"],
    "detect.results": ["DetectedPart", "Detection", "Detections", "Difference", "Pose"],
    "detect.scene": ["Scene"],
    "sketch": ["Contour", "Sketch", "decompose"],
    "ink.files": ["iter_drawings", "read_drawings"],
    "world": ["Plane"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "kernels":
            return import_module(".kernels", __name__)
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f".{module}", __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*__all__, *globals()})
