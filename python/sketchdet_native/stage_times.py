"""Times the stages of a `detect` call, through a proxy around the kernels of either backend."""

from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from typing import Any

from .detect.detector import Detector
from .detect.results import Detections
from .detect.scene import Scene
from .io.photo import PhotoSource

STAGE_OF_KERNEL = {
    "prepare": "resize",
    "halve": "resize",
    "Network.run": "boundaries",
    "find_level": "contours",
    "make_layers": "evidence",
    "propose": "propose",
    "match_parts": "match",
    "fit": "trace",
    "review": "review",
    "suppress": "suppress",
    "AppearanceMaps": "evidence",
    "scan_appearance": "propose",
    "read_appearance": "match",
    "compare_appearance": "match",
    "keep_apart": "suppress",
    "search_exact": "exact",
    # A rigid detector makes some of its models only when a call first needs them.
    "make_pyramid": "teach",
    "make_responses": "teach",
    "scan_responses": "teach",
    "measure_edges": "teach",
}
STAGES = (*dict.fromkeys(STAGE_OF_KERNEL.values()), "python")
# The classes whose methods are stages. Their constructors build the detector, and are not part of a call.
_CLASSES = {kernel.partition(".")[0] for kernel in STAGE_OF_KERNEL if "." in kernel}


class _Timed:
    """A proxy for the kernel module, or for an instance of one of its classes, that times each call."""

    def __init__(self, target: Any, prefix: str, spent: dict[str, float], clock: Callable[[], float]) -> None:
        self._target, self._prefix, self._spent, self._clock = target, prefix, spent, clock

    def __getattr__(self, name: str) -> Any:
        member, kernel, spent, clock = (
            getattr(self._target, name),
            self._prefix + name,
            self._spent,
            self._clock,
        )
        is_data = isinstance(member, type) and kernel not in STAGE_OF_KERNEL and kernel not in _CLASSES
        if is_data or not callable(member):  # A plain struct is an argument of kernels, and is not timed.
            return member
        stage = STAGE_OF_KERNEL.get(kernel, kernel)

        def built(*args: Any, **options: Any) -> "_Timed":
            return _Timed(member(*args, **options), f"{kernel}.", spent, clock)

        def timed(*args: Any, **options: Any) -> Any:
            start = clock()
            value = member(*args, **options)
            spent[stage] += clock() - start
            return value

        setattr(self, name, built if kernel in _CLASSES else timed)
        return getattr(self, name)


class StageTimer:
    """Runs a copy of `detector`, and reports where its time goes. Use it from one thread at a time.

    `clock` may be `time.process_time`, which a busy machine disturbs less. The first call also loads
    the boundary network, so discard its times.
    """

    def __init__(self, detector: Detector, clock: Callable[[], float] = perf_counter) -> None:
        self._spent: dict[str, float] = defaultdict(float)
        self._clock = clock
        self._detector = detector.with_kernels(_Timed(detector.kernels, "", self._spent, clock))

    def detect(self, image: PhotoSource | Scene, **options: Any) -> tuple[Detections, dict[str, float]]:
        """What `Detector.detect` returns, and the seconds of each of `STAGES`, which add up to the call's.

        "python" is all that is outside the kernels, decoding included if `image` is a path. A function that
        belongs to no stage is listed under its own name.
        """
        self._spent.clear()
        start = self._clock()
        found = self._detector.detect(image, **options)
        rest = self._clock() - start - sum(self._spent.values())
        return found, {**dict.fromkeys(STAGES, 0.0), **self._spent, "python": rest}
