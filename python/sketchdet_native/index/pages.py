"""The index has an entry for each page of a file. A page's name is its file's, a NUL, and its number."""

from typing import NamedTuple

SEPARATOR = "\0"  # No file's name holds it.
DOCUMENT_SUFFIXES = (".tif", ".tiff")  # The pages of other formats are the frames of an animation.


class Place(NamedTuple):
    """`page` counts from 0, and is None in a file that has only one."""

    file: str
    page: int | None

    @classmethod
    def of(cls, name: str) -> "Place":
        file, _, page = name.partition(SEPARATOR)
        return cls(file, int(page) if page else None)

    @property
    def name(self) -> str:
        return self.file if self.page is None else f"{self.file}{SEPARATOR}{self.page}"

    @property
    def is_animation_frame(self) -> bool:
        return self.page is not None and not self.file.lower().endswith(DOCUMENT_SUFFIXES)
