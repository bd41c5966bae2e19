"""Writing the files that users name: whole or not at all, and never over a file of another kind."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from ..errors import InputError, OptionError
from .drafts import new_draft
from .files import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL.Image import Image

# No output may replace a user's picture. So each picture that we write carries this comment near its start or
# its end, by which a later run knows that it may replace it.
MARK = "Written by sketchdet"
MARK_WITHIN_BYTES = 16_384
PICTURE_FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".pdf": "PDF",
}
JPEG_QUALITY = 92


class FileKind(NamedTuple):
    """A kind of output file, and the test of whether an existing file is of that kind.

    `name` goes into the message "... exists and is not <name>". If `matches` raises, that counts as False.
    """

    name: str
    matches: Callable[[BinaryIO], bool]


def starting_with(name: str, *starts: bytes) -> FileKind:
    """A text format that is known by its first bytes. A file that was cut off within them counts too."""

    def matches(file: BinaryIO) -> bool:
        first = file.read(max(map(len, starts)))
        return any(start.startswith(first[: len(start)]) for start in starts)

    return FileKind(name, matches)


def _is_marked(file: BinaryIO) -> bool:
    start = file.read(MARK_WITHIN_BYTES)
    file.seek(-len(start), os.SEEK_END)
    return MARK.encode() in start or MARK.encode() in file.read()


OWN_PICTURE = FileKind("a picture that sketchdet made", _is_marked)


def is_own_picture(path: FilePath) -> bool:
    """Whether `path` is a picture that sketchdet wrote."""
    return os.path.isfile(path) and os.path.getsize(path) > 0 and is_replaceable(path, OWN_PICTURE)  # noqa: PTH113, PTH202


def is_replaceable(path: FilePath, kind: FileKind) -> bool:
    """Whether nothing is lost by writing a file of this kind at `path`."""
    if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long.)
        return True
    try:
        with Path(path).open("rb") as file:
            return os.fstat(file.fileno()).st_size == 0 or kind.matches(file)
    except Exception:
        return False


def check_replaceable(path: FilePath, kind: FileKind) -> None:
    """Raise `OptionError` if `path` holds a file of another kind. Call it before long work, to fail early."""
    if not is_replaceable(path, kind):
        raise OptionError(
            f"{path}: exists and is not {kind.name}, so it is kept; choose another name, or delete it"
        )


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Turn an `OSError`, such as that of a full disk, into an `InputError` that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


@contextmanager
def write_atomically(path: FilePath, kind: FileKind) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` only if the block ends without an error."""
    check_replaceable(path, kind)
    target = Path(os.path.realpath(path))
    with writing(path):
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot be written (it is a folder, pipe or device)")
        with new_draft(target.parent) as (draft, file):
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            file.close()
            draft.replace(target)


def save_picture(picture: "Image", path: FilePath, *, dots_per_inch: float | None = None) -> None:
    """Write a picture that carries `MARK`, in the format that the path's extension names."""
    from PIL.PngImagePlugin import PngInfo

    file_format = PICTURE_FORMATS.get(Path(path).suffix.lower())
    if file_format is None:
        raise OptionError(f"{path}: must end in .png, .jpg, .webp, .tif, .bmp or .pdf")
    note = PngInfo()
    note.add_text("Comment", MARK)
    options: dict[str, dict[str, Any]] = {
        "PNG": {"pnginfo": note, "compress_level": 1, "bits": 8},
        "JPEG": {"comment": MARK, "quality": JPEG_QUALITY},
        "TIFF": {"description": MARK},
    }
    with write_atomically(path, OWN_PICTURE) as file:
        size = {"dpi": (dots_per_inch, dots_per_inch)} if dots_per_inch else {}
        picture.save(file, file_format, **options.get(file_format, {}), **size)
        # The other formats get the mark after their end, where readers ignore it.
        if file_format not in options:
            file.write(f"\n% {MARK}\n".encode())


def save_figure(figure: "Figure", path: FilePath) -> None:
    """Write a chart that carries `MARK`, as PNG, SVG or PDF."""
    with write_atomically(path, OWN_PICTURE) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), metadata={"Creator": MARK})
