"""The files that `sketchdet ink` reads and writes."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ..errors import InputError, OptionError

if TYPE_CHECKING:
    from ..ink import InkModel
    from ..io.output import FileKind
    from ..io.pen_drawing import Drawing, Stroke

files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True)
also_option = click.option("--also", multiple=True, metavar="MODEL", help="Use this model too. Repeatable.")
min_score_option = click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    metavar="0..1",
    help="Leave out objects that score less.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print lines of JSON in place of the table."
)


def open_model(name: str) -> "InkModel":
    """The built-in model of this name, or else the saved one at this path. Write ./house to mean a file."""
    from ..ink import InkModel

    if name in InkModel.builtin_names():
        return InkModel.builtin(name)
    if not Path(name).exists():
        raise OptionError(f"{name}: is neither a file nor a built-in model (see `sketchdet ink models`)")
    return InkModel.load(name)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made ({error.strerror})") from error


class Source(NamedTuple):
    """A drawing and where it came from. `position` counts within its file, and `number` over all inputs."""

    drawing: "Drawing"
    file: Path
    position: int
    number: int

    @property
    def place(self) -> str:
        return f"{self.file}, drawing {self.position}"

    @property
    def record(self) -> dict[str, Any]:
        return {"file": str(self.file), "drawing": self.position, "name": self.drawing.name}


class Inputs:
    """The drawings in some files and folders, and a writer of outputs that never replaces those files."""

    def __init__(self, names: Sequence[str], models: Sequence[str] = (), pictures: bool = False) -> None:
        """`names` are files or folders, and `models` are further files to protect.

        A picture that is named is always read. Pictures in a folder are read only with `pictures`.
        """
        from ..io.folders import walk
        from ..io.photo import PHOTO_SUFFIXES
        from ..io.vector import VECTOR_SUFFIXES

        self.files: list[Path] = []
        suffixes = VECTOR_SUFFIXES | PHOTO_SUFFIXES if pictures else VECTOR_SUFFIXES
        for path in map(Path, names):
            found = walk(path, suffixes) if path.is_dir() else ()
            self.files += [Path(entry.path) for entry in found] or [path]
        self._kept = {path.resolve() for path in [*self.files, *map(Path, models)]}
        self._count = 0
        self._has_failed = False

    def protect(self, output: Path, option: str) -> None:
        """Refuse an output path that is one of the inputs."""
        if output.resolve() in self._kept:
            raise OptionError(f"{option}: {output} is one of the inputs")

    def strictly(self) -> Iterator[Source]:
        """The drawings. The first file that cannot be read raises `InputError`."""
        for file in self.files:
            yield from self._read(file)

    def leniently(self, as_json: bool) -> Iterator[Source]:
        """The drawings. A file that cannot be read is reported, and makes `exit` give the status 1."""
        for file in self.files:
            try:
                yield from self._read(file)
            except InputError as error:
                self._has_failed = True
                click.echo(
                    json.dumps({"file": str(file), "error": str(error)}) if as_json else error,
                    err=not as_json,
                )

    def _read(self, file: Path) -> Iterator[Source]:
        from ..ink.files import iter_drawings

        if file.is_dir():
            raise InputError(f"{file}: the folder holds no drawings, or cannot be read")
        for position, drawing in enumerate(iter_drawings(file)):
            yield Source(drawing, file, position, self._count)
            self._count += 1

    def draw(
        self,
        folder: Path,
        source: Source,
        named: Sequence[tuple["Stroke", str]],
        legend: Sequence[str],
        background: Sequence["Stroke"],
    ) -> None:
        from ..ink.export import to_svg
        from ..io.output import OWN_PICTURE

        self.write(folder, "--svg", source, ".svg", OWN_PICTURE, to_svg(named, legend, background))

    def write(
        self, path: Path, option: str, source: Source, ending: str, kind: "FileKind", content: bytes
    ) -> None:
        """Write one drawing's output. `path` is the file if its suffix fits `ending`, or else a folder."""
        from ..io.output import write_atomically

        if path.is_dir() or not path.suffix or not ending.endswith(path.suffix.lower()):
            path = path / f"{source.file.stem}.{source.number}{ending}"
        elif source.number:
            raise OptionError(f"{option}: {path} holds the first page, and there are more; name a folder")
        self.protect(path, option)
        make_folder(path.parent)
        with write_atomically(path, kind) as file:
            file.write(content)

    def exit(self) -> None:
        sys.exit(1 if self._has_failed else 0)
