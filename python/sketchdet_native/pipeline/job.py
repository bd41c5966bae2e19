"""A whole run: reads the images, searches them, writes every output, and can resume after a kill."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..arrays import Bytes
from ..detect.batch.inputs import Images, Item, as_iterable, items
from ..detect.batch.query import Query
from ..detect.export.records import Record
from ..detect.options import DEFAULT_MIN_SCORE, ByLabel
from ..detect.results import Detection
from ..errors import InputError, OptionError
from ..io.files import FilePath, blame
from ..io.output import OWN_PICTURE, check_replaceable
from ..io.photo import PhotoSource
from ..io.video import check_video_extra
from .locks import locked
from .outputs import Outputs, real_path

if TYPE_CHECKING:
    from ..detect.detector import Detector
    from .coco_file import Truth
    from .image_files import ImageFiles
    from .journal import Journal
    from .video_file import VideoFile

PASS = "pass"


class Writer(Protocol):
    def add(self, record: Record) -> None: ...
    def finish(self) -> None: ...


@dataclass
class Tally:
    """Counts over the whole job, including the part that an earlier run did."""

    images: int = 0
    failed: int = 0  # Images that could not be searched.
    with_objects: int = 0  # Images with at least one detection.
    objects: int = 0
    resumed: int = 0  # Images that an earlier run did.
    bad: int = 0  # Images that failed the inspection.
    # The folders' files that are not images, by suffix.
    left_out: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record) -> None:
        count = len(record.get("detections", ()))
        self.images += 1
        self.failed += "error" in record
        self.with_objects += count > 0
        self.objects += count


def run(
    detector: "Detector",
    images: Images,
    outputs: Outputs,
    *,
    resume: bool = False,
    min_score: ByLabel[float] = DEFAULT_MIN_SCORE,
    max_detections: int | None = None,
    mask: PhotoSource | None = None,
    edges: PhotoSource | None = None,
    every: int = 1,
    track: bool = False,
    expect: int | None = None,
    live: bool = False,
    stop: Event | None = None,
    keep: Collection[FilePath] = (),
    on_record: Callable[[Record, Tally], None] | None = None,
    contours: bool = True,
) -> Tally:
    """Does what `sketchdet detect` does, and returns the counts.

    `images` and the search's options are those of `Detector.detect_many`.

    resume: leave out the images that `outputs.out` already holds, and complete every output.
    expect: the number of parts in an image. With differences, any other number makes it a bad one.
    live: `images` may block, as a camera does. It is read on a separate thread, so no result waits for it.
    stop: once it is set, no more images are taken, and the outputs are completed. It ends a camera's run.
    keep: more files that no output may replace, such as the sketches.
    on_record: is called with each new image's JSON record, in order, once its files are written.
    contours: False leaves the contours out of those records unless a file needs them, which saves time.
    """
    query = Query(detector, min_score, max_detections, mask, edges, track, outputs.differences)
    images = as_iterable(images)
    if expect is not None and not outputs.differences:
        raise OptionError("expect: belongs to an inspection (--check)")
    if resume and outputs.out is None:
        raise OptionError("resume: needs the JSON Lines file (--out) that says what is done")
    if outputs.differences and not detector.rigid:
        raise OptionError("differences: need an exact match, from a detector with rigid=True (--rigid)")
    if resume and track:
        raise OptionError("resume: tracking cannot be continued, as the ids would start again")
    if resume and outputs.video:
        raise OptionError("resume: a drawn video cannot be continued; draw into a folder")
    left_out = Counter[str]()
    stream = items(images, every=every, outputs=outputs.pictures, left_out=left_out, plane=detector.plane)
    if stop:
        stream = takewhile(lambda _: not stop.is_set(), stream)
    named = _real_paths(images if isinstance(images, Collection) else ())
    others = _real_paths((*keep, mask, edges, outputs.truth))
    try:
        outputs.check(named, others)
        with ExitStack() as cleanup:
            job = _Job(query, outputs, cleanup, contours or bool(outputs.out or outputs.coco), expect)
            job.open(named | others, every, resume)
            results = query.spread(job.work, job.tasks(stream), live=live)
            for done in cleanup.enter_context(closing(results)):
                job.add(done)
                if on_record:
                    on_record(done.record, job.tally)
            job.finish()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{error.filename or 'output'}: cannot be written ({error.strerror})") from error
    job.tally.left_out = left_out
    return job.tally


def verdict(parts: Sequence[Detection], expect: int | None) -> str:
    """`PASS`, or why an image fails."""
    if expect is not None and len(parts) != expect:
        return f"fail: {len(parts)} found, {expect} expected"
    if bad := sum(bool(part.differences) for part in parts):
        return f"fail: {bad} of {len(parts)} bad"
    return PASS if parts else "fail: no part"


def _real_paths(sources: Iterable[object]) -> set[Path]:
    return {real_path(source) for source in sources if isinstance(source, str | os.PathLike)}


class _Done(NamedTuple):
    """An image's JSON record. If a video is being written, also its drawn picture and its time in seconds."""

    record: Record
    picture: Bytes | None = None
    time: float | None = None


class _Job:
    """The open outputs of one run. Each writer is imported only if needed, to keep the start-up short."""

    def __init__(
        self,
        query: "Query[Detector]",
        outputs: Outputs,
        cleanup: ExitStack,
        contours: bool,
        expect: int | None,
    ) -> None:
        self.contours, self.expect = contours, expect
        self.query, self.outputs, self.cleanup, self.tally = query, outputs, cleanup, Tally()
        self.tables: list[Writer] = []
        self.journal: Journal | None = None
        self.files: ImageFiles | None = None
        self.video: VideoFile | None = None
        self.truth: Truth | None = None

    def open(self, inputs: Collection[Path], every: int, resume: bool) -> None:
        """Opens the outputs. Every check that can refuse the run comes before the first file is emptied."""
        outputs, labels = self.outputs, self.query.detector.labels
        files, folders = outputs.files, outputs.folders
        if "coco" in files:
            from . import coco_file

            check_replaceable(files["coco"], coco_file.COCO_RESULTS)
            self.truth = None if outputs.truth is None else coco_file.Truth(outputs.truth, labels)
        if "csv" in files:
            from . import csv_file

            check_replaceable(files["csv"], csv_file.RESULT_TABLE)
        if "out" in files:
            from . import journal

            if not resume:  # Resuming checks every line.
                check_replaceable(files["out"], journal.RESULT_LINES)
        if folders:
            from . import image_files

            if "yolo" in folders:
                image_files.check_yolo_folder(folders["yolo"])
        if outputs.video:
            check_video_extra(outputs.video)
            from . import video_file

            check_replaceable(outputs.video, OWN_PICTURE)
            files = files | {"draw": outputs.video}
        for folder in (*(path.parent for path in files.values()), *folders.values()):
            folder.mkdir(parents=True, exist_ok=True)
        for path in {real_path(path): path for path in (files | folders).values()}.values():
            self.cleanup.enter_context(locked(path))
        if "out" in files:
            self.journal = journal.Journal(files["out"], self._settings(every), resume, self.cleanup)
        if folders:
            self.files = image_files.ImageFiles(outputs, labels, inputs, self.cleanup)
        if outputs.video:
            self.video = video_file.VideoFile(outputs.video, self.cleanup)
        if "coco" in files:
            self.tables.append(coco_file.CocoFile(files["coco"], labels, self.truth, self.cleanup))
        if "csv" in files:
            more = ["id"] if self.query.tracker else []
            more += ["differences", "anomaly", "verdict"] if outputs.differences else []
            more += csv_file.WORLD if self.query.detector.plane else ()
            self.tables.append(csv_file.CsvFile(files["csv"], self.cleanup, more))
        for record in self.journal.earlier() if self.journal else ():
            with blame(str(files["out"]), "cannot be resumed, as a line does not fit this run"):
                self._restore(record)

    def tasks(self, stream: Iterable[Item]) -> Iterator[tuple[Item, dict[str, str]]]:
        """The items still to do, each with its output paths. Those are chosen here, in input order."""
        for item in stream:
            if self.journal and self.journal.is_done(item):
                continue
            if self.journal:
                self.journal.begin(item)
            if self.truth and not isinstance(item.source, InputError):
                try:
                    self.truth.take(item.name)
                except InputError as error:
                    item = item._replace(source=error)
            yield (
                item,
                self.files.claim(item) if self.files and not isinstance(item.source, InputError) else {},
            )

    def work(self, task: tuple[Item, dict[str, str]], threads: int) -> _Done:
        """Searches one image and writes its own files. This runs on a worker thread."""
        item, paths = task
        shown = {"parts": self.outputs.parts, "differences": self.outputs.differences}
        result, image = self.query.search(item, threads)
        record, found = result.to_dict(**shown, contours=self.contours), result.detections
        if image is None:
            return _Done(record)
        if self.outputs.differences:
            record["verdict"] = verdict([*found, *result.unlisted], self.expect)
        if self.outputs.coco is not None:
            from .coco_file import segmentation

            for entry, detection in zip(record["detections"], found, strict=True):
                entry["segmentation"] = segmentation(detection.outline, found.image_size)
        picture = None
        if self.outputs.draw is not None:
            from ..detect.draw import draw

            picture = draw(image, found, ids=result.ids, **shown)
        if self.files:
            self.files.write(paths, picture, found)
            record["files"] = paths
        return _Done(record, picture if self.video else None, item.time)

    def add(self, done: _Done) -> None:
        """Appends an image's result to the shared outputs. This runs in input order."""
        if self.video and done.picture is not None:
            self.video.add(done.picture, done.time)
        if self.journal:
            self.journal.add(done.record)
        self._tabulate(done.record)

    def finish(self) -> None:
        for writer in (*self.tables, self.video, self.journal):
            if writer:
                writer.finish()

    def _tabulate(self, record: Record) -> None:
        self.tally.add(record)
        if self.outputs.differences and "detections" in record:
            self.tally.bad += record.get("verdict") != PASS
        for table in self.tables:
            table.add(record)

    def _restore(self, record: Record) -> None:
        """Replays an earlier run's record. This rebuilds the tables, so they agree with the journal."""
        self.tally.resumed += 1
        if self.files:
            self.files.keep(record["image"], record.get("frame"), record.get("files", {}))
        if self.truth and "error" not in record:
            self.truth.take(record["image"])
        self._tabulate(record)

    def _settings(self, every: int) -> Record:
        """Everything that affects the output, which a resumed run must match. Errors quote the keys."""
        from hashlib import sha256

        def digest(arrays: Iterable[Any]) -> str:
            return sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:8]

        query, folders, plane = self.query, self.outputs.folders, self.query.detector.plane
        marks = query.detector.marks
        sketches = {
            label: [
                (digest(contour.points.round(2) for contour in sketch.contours), sketch.origin)
                for sketch in alternatives
            ]
            for label, alternatives in query.detector.sketches.items()
        }
        return {
            "the list of sketches": list(sketches.items()),
            **query.detector.options,
            "plane": plane and plane.to_dict(),
            **(
                {"marks": digest(mark.picture for of_label in marks.values() for mark in of_label)}
                if marks
                else {}
            ),
            "min_score": query.min_score,
            "max_detections": None if query.max_detections is None else int(query.max_detections),
            "mask": None if query.mask is None else digest([query.mask]),
            "every": int(every),
            "parts": self.outputs.parts,
            "differences, with verdicts": self.outputs.differences,
            "expect": self.expect,
            "YOLO with outlines (no --yolo-boxes)": "yolo" in folders and not self.outputs.yolo_boxes,
            "the current folder": str(Path.cwd()),
            **{
                kind: str(real_path(folders[kind])) if kind in folders else None
                for kind in ("draw", "masks", "yolo")
            },
        }
