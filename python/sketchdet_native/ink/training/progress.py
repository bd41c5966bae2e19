"""Show how far training has come."""

import sys
from collections.abc import Iterator


def counted(total: int, title: str, progress: bool | None) -> Iterator[int]:
    """`range(total)`, with progress on standard error. None prints it only in a terminal or notebook."""
    is_watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    shown = -1
    for step in range(total + 1):
        percent = 100 * step // total
        if (is_watched if progress is None else progress) and percent // 5 > shown:
            shown = percent // 5
            # Without a terminal to draw over, each figure gets a line.
            end = "\r" if is_watched and step < total else "\n"
            print(f"{title}: {percent}%", end=end, file=sys.stderr, flush=True)
        if step < total:
            yield step
