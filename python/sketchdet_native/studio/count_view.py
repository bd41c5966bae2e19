"""The requests of the view that counts what is like a box in a picture, and learns from clicks."""

import json
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from flask import Blueprint, Response

from ..detect.detector import Detector
from ..detect.exact.outline import Outline
from ..detect.export.records import Record, rounded_contours
from ..detect.results import Detection
from ..errors import InputError
from ..io.files import blame
from ..io.limits import Limit
from ..pipeline.coco_file import CocoFile
from ..sketch import Sketch
from .choice import better_way
from .examples import EXAMPLES, Examples, example_in, pose_options
from .messages import as_download, box_field, field, for_the_page, list_field
from .pictures import Pictures
from .take_off import Match, Sheet, counts_table, save_pdf, save_zip

MARKS = Limit(2_000, "marks")
MARKED_PICTURES = Limit(100, "pictures with marks")
LEAST_SCORE = 0.2  # The page's threshold goes no lower.
MOST_OUTLINED = (
    30  # Matches. Tracing a crowd takes longer than finding it, so that waits until it is asked for.
)
LONGEST_S = 120
LONGEST_TRIAL_S = 10  # For the other way of finding, which nobody has asked for.


def _lesson(message: object = None) -> str:
    """The examples and options, as text by which their detector is kept."""
    given = list_field("examples", dict, message)
    EXAMPLES.check(len(given), "The detector")
    examples = [(field("label", str, example), example_in(example)) for example in given]
    return json.dumps([examples, {"rigid": field("rigid", bool, message), **pose_options(message)}])


def _marks_by_picture() -> list[str]:
    """Each picture's marks, as text. The picture that was marked last comes last."""
    MARKS.check(len(field("marks", list)), "The detector")
    grouped: dict[str, list[object]] = {}
    for mark in field("marks"):
        key = field("picture", str, mark)
        said = field("label", str, mark), box_field(mark), field("isRight", bool, mark)
        grouped[key] = [*grouped.pop(key, []), said]
    MARKED_PICTURES.check(len(grouped), "The detector")
    return list(map(json.dumps, grouped.items()))


def _shown(match: Detection, is_outlined: bool) -> Record:
    box = [round(float(side), 2) for side in match.box]
    return {
        "label": match.label,
        "score": round(match.score, 4),
        "box": box,
        "outline": rounded_contours(match.outline if is_outlined else []),
    }


def count_routes(pictures: Pictures, examples: Examples, threads: int | None) -> Blueprint:
    routes = Blueprint("count", __name__)
    warnings.filterwarnings("ignore", "right: nothing was learned", module=__name__)  # The page says so.

    @lru_cache(4)
    def taught(lesson: str) -> Detector:
        labelled, options = json.loads(lesson)
        sketches: dict[str, list[Sketch]] = {}
        for label, example in labelled:
            sketches.setdefault(label, []).append(examples.sketch(example))
        return Detector(sketches, **options | {"scale": tuple(options["scale"])}, threads=threads)

    @lru_cache(2 * MARKED_PICTURES.most)
    def refined(lesson: str, *marked_pictures: str) -> Detector:
        """A new mark costs one refinement, since the detector that knows the other pictures is kept."""
        if not marked_pictures:
            return taught(lesson)
        key, marks = json.loads(marked_pictures[-1])
        right: dict[str, list[list[float]]] = {}
        wrong: dict[str, list[list[float]]] = {}
        for label, box, is_right in marks:
            (right if is_right else wrong).setdefault(label, []).append(box)
        return refined(lesson, *marked_pictures[:-1]).refined(pictures.scene(key), right=right, wrong=wrong)

    def detector() -> Detector:
        return refined(_lesson(), *_marks_by_picture())

    @routes.post("/api/edges")
    def edges() -> Record:
        points, spans = Outline(examples.sketch(example_in(None))).contours
        paths = (points[[*range(first, end), *[first] * closed]] for first, end, closed in spans)
        return {"contours": rounded_contours(paths)}

    @routes.post("/api/count/find")
    def find() -> Record:
        """A picture that cannot be searched is no failure, so that a run over the folder goes on."""
        finder, key = detector(), field("picture")
        name = pictures[key].name
        try:
            scene = pictures.scene(key) if field("isShown", bool) else pictures.read(key)
            found = finder.detect(scene, min_score=LEAST_SCORE, timeout=LONGEST_S)
        except InputError as error:
            return {"error": for_the_page(error)}
        except TimeoutError:
            return {"error": f"{name}: takes too long to search. Narrow the angle or the size."}
        width, height = found.image_size
        is_outlined = field("wantsOutlines", bool) or len(found) <= MOST_OUTLINED
        return {"width": width, "height": height, "matches": [_shown(match, is_outlined) for match in found]}

    @routes.post("/api/count/trial")
    def trial() -> Record:
        """How many each way finds without marks, or None if it cannot be taught or takes long."""
        key = field("picture")
        scene = pictures.scene(key)

        def scores(way: str) -> list[float] | None:
            lesson = _lesson(field(way, dict))
            try:
                return [match.score for match in taught(lesson).detect(scene, timeout=LONGEST_TRIAL_S)]
            except (InputError, TimeoutError):
                return None

        exact, similar = scores("exact"), scores("similar")
        boxed = sum(example["picture"] == key for example in field("exact")["examples"])
        return {
            "exact": None if exact is None else len(exact),
            "similar": None if similar is None else len(similar),
            "better": better_way(exact or [], len(similar or []), boxed, scene.pixels),
        }

    @routes.post("/api/count/detector")
    def save_detector() -> Response:
        return as_download(detector().save)

    def sheets() -> Iterator[Sheet]:
        labels = list_field("labels", str)
        for sheet in field("sheets", list):
            matches = [
                Match(field("label", str, match), box_field(match)) for match in field("matches", list, sheet)
            ]
            if not {match.label for match in matches} <= {*labels}:
                raise InputError("labels: must hold the label of every match")
            left_out = [box_field(area) for area in field("leftOut", list, sheet)]
            key = field("picture", str, sheet)
            yield Sheet(key, pictures[key].name, matches, left_out, field("error", str, sheet))

    @routes.post("/api/count/table")
    def table() -> Response:
        return Response(counts_table(list(sheets()), field("labels")), mimetype="text/csv")

    @routes.post("/api/count/pdf")
    def pdf() -> Response:
        return as_download(lambda path: save_pdf(path, list(sheets()), field("labels"), pictures))

    @routes.post("/api/count/zip")
    def zipped_pictures() -> Response:
        return as_download(lambda path: save_zip(path, list(sheets()), field("labels"), pictures))

    @routes.post("/api/count/annotations")
    def annotations() -> Response:
        labels, records = field("labels", list), field("records", list)

        def save(path: Path) -> None:
            with blame("The annotations", "cannot be written"), ExitStack() as cleanup:
                coco = CocoFile(path, labels, None, cleanup)
                for record in records:
                    coco.add(record)
                coco.finish()

        return as_download(save)

    return routes
