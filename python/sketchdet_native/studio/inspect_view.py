"""The requests of the view that learns a good part, and judges every picture by it."""

import json
import math
import re
import threading
from collections import OrderedDict
from functools import lru_cache

from flask import Blueprint, Response, abort

from ..arrays import Bytes
from ..detect.detector import Detector
from ..detect.draw import draw
from ..detect.export.records import Record
from ..errors import InputError
from ..io.limits import Limit
from ..pipeline.job import PASS, verdict
from .examples import Examples, example_in, pose_options
from .messages import as_csv, as_download, field, for_the_page, list_field
from .pictures import Pictures, jpeg, key_of

LABEL = "part"
GOOD_PICTURES = Limit(50, "good pictures")
LONGEST_S = 120
CARD_PX = 280
KEPT_LESSONS = 256
KEPT_VERDICTS = 2_000  # Each with the picture on its card.


def _lesson() -> str:
    """All that decides the detector, as text by which it is kept."""
    good = list_field("good", str)
    GOOD_PICTURES.check(len(good), "The inspection")
    options = {"tolerance": field("tolerance"), **pose_options()}
    return json.dumps([example_in(field("example", dict)), good, options])


def inspect_routes(pictures: Pictures, examples: Examples, threads: int | None) -> Blueprint:
    routes = Blueprint("inspect", __name__)
    lessons: OrderedDict[str, str] = OrderedDict()  # By the key that their heat maps' addresses hold.
    teaching = threading.Lock()
    sketch = lru_cache(1)(examples.with_good_pictures)

    @lru_cache(2)
    def taught(lesson: str) -> Detector:
        example, good, options = json.loads(lesson)
        options["scale"] = tuple(options["scale"])
        try:
            return Detector({LABEL: sketch(example, *good)}, rigid=True, **options, threads=threads)
        except InputError as error:
            # The library counts the examples from 1, and the boxed one is the first.
            if number := re.search(r"not found in example (\d+)", str(error)):
                name = pictures[good[int(number[1]) - 2]].name
                raise InputError(f"The part is not found in {name}. Take its tick away.") from error
            raise

    def detector(lesson: str) -> Detector:
        with teaching:
            return taught(lesson)

    @lru_cache(2)
    def drawn(lesson: str, key: str, expect: int | None) -> tuple[Record, Bytes]:
        scene = pictures.read(key)
        parts = detector(lesson).detect(scene, timeout=LONGEST_S)
        said = verdict(parts, expect)
        is_complete = len(parts) == (expect or len(parts) or 1)
        anomaly = max(part.anomaly for part in parts) if is_complete else math.inf
        flaws = (difference.reason or difference.kind for part in parts for difference in part.differences)
        record = {
            "passes": said == PASS,
            "verdict": said,
            "anomaly": anomaly if math.isfinite(anomaly) else None,
            "flaws": list(dict.fromkeys(flaws)),
            "parts": [{"box": list(map(float, part.box)), "passes": not part.differences} for part in parts],
        }
        return record, draw(scene, parts, differences=True, outlines=False)

    @lru_cache(KEPT_VERDICTS)
    def judged(lesson: str, key: str, expect: int | None) -> tuple[Record, bytes]:
        record, pixels = drawn(lesson, key, expect)
        return record, jpeg(pixels, CARD_PX)

    @routes.post("/api/inspect/judge")
    def judge() -> Record:
        """A picture that cannot be judged fails, and the run over the folder goes on."""
        lesson, key, expect = _lesson(), field("picture", str), field("expect", int | None)
        if expect is not None and expect < 1:
            raise InputError("Parts in a picture: must be at least 1")
        name = pictures[key].name
        detector(lesson)
        try:
            record, _ = judged(lesson, key, expect)
        except (InputError, TimeoutError) as error:
            cause = for_the_page(error) if isinstance(error, InputError) else f"{name}: takes too long"
            return {"passes": False, "verdict": f"error: {cause}", "anomaly": None, "flaws": [], "parts": []}
        with teaching:
            lessons[lesson_key := key_of(lesson)] = lesson
            lessons.move_to_end(lesson_key)
            if len(lessons) > KEPT_LESSONS:
                lessons.popitem(last=False)
        return record | {"heat": f"/heat/{lesson_key}/{expect or 0}/{key}"}

    @routes.get("/heat/<lesson_key>/<int:expect>/<key>/<any(small, full):kind>")
    def heat(lesson_key: str, expect: int, key: str, kind: str) -> Response:
        if lesson_key not in lessons or key not in pictures:
            abort(404, "no such heat map")
        asked = lessons[lesson_key], key, expect or None
        return Response(
            judged(*asked)[1] if kind == "small" else jpeg(drawn(*asked)[1]), mimetype="image/jpeg"
        )

    @routes.post("/api/inspect/detector")
    def save_detector() -> Response:
        return as_download(detector(_lesson()).save)

    @routes.post("/api/inspect/table")
    def table() -> Response:
        rows: list[list[object]] = [["image", "verdict", "anomaly", "differences"]]
        for row in field("verdicts", list):
            name, anomaly = (
                pictures[field("picture", str, row)].name,
                field("anomaly", int | float | None, row),
            )
            flaws = "; ".join(list_field("flaws", str, row))
            rows.append([name, field("verdict", str, row), anomaly and round(anomaly, 2), flaws])
        return Response(as_csv(rows), mimetype="text/csv")

    return routes
