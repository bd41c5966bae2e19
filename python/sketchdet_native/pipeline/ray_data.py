"""Detection on a Ray cluster. Needs the `ray` extra."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ..detect.batch.inputs import Item
from ..detect.batch.query import Query
from ..detect.detector import Detector
from ..detect.options import DEFAULT_MIN_SCORE, ByLabel
from ..errors import InputError
from ..io.photo import PhotoSource

_NUMBER = pa.float64()
_MATRIX = pa.list_(pa.list_(_NUMBER))
_POSE = pa.struct(
    {**dict.fromkeys(("x", "y", "angle", "scale"), _NUMBER), "mirrored": pa.bool_(), "matrix": _MATRIX}
)
_DETECTION = pa.struct(
    {
        "label": pa.string(),
        "score": _NUMBER,
        "box": pa.list_(_NUMBER),
        "pose": _POSE,
        "contours": pa.list_(_MATRIX),
    }
)
# Fixed, so that a block with no detection or no error has the same Parquet types as the others.
SCHEMA = pa.schema(
    {
        "image": pa.string(),
        "width": pa.int32(),
        "height": pa.int32(),
        "detections": pa.list_(_DETECTION),
        "error": pa.string(),
    }
)


class DetectBatch:
    """A callable for `Dataset.map_batches`, which gives one row of `SCHEMA` for each row that it gets.

    A batch has the column "path", which names the image. Its content is the column "bytes" (from
    `read_binary_files`) or "image" (from `read_images`), or else the file at that path on the worker.
    A bad file gives a row with an error. Each actor uses `threads` threads, whatever the detector says.
    """

    def __init__(
        self,
        detector: Detector,
        *,
        min_score: ByLabel[float] = DEFAULT_MIN_SCORE,
        max_detections: int | None = None,
        mask: PhotoSource | None = None,
        threads: int = 1,
    ) -> None:
        self._query = Query(detector.with_threads(threads), min_score, max_detections, mask)

    def __call__(self, batch: Mapping[str, Any]) -> pa.Table:
        if not isinstance(batch, Mapping) or "path" not in batch:
            raise InputError(
                "batch: expected the default batch_format and a column 'path'; read with include_paths=True"
            )
        rows = (_item(batch, row) for row in range(len(batch["path"])))
        return pa.Table.from_pylist([result.to_dict() for result in self._query.results(rows)], SCHEMA)


def _item(batch: Mapping[str, Any], row: int) -> Item:
    name = str(batch["path"][row])
    column = next((column for column in ("bytes", "image") if column in batch), None)
    return Item(name, name, batch[column][row] if column else name)
