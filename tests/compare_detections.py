"""Fails unless two files from `sketchdet detect --json` hold the same detections."""

import json
import sys
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    first, second = (
        [
            [d["score"], *d["box"]]
            for line in Path(name).read_text().splitlines()
            for d in json.loads(line)["detections"]
        ]
        for name in sys.argv[1:]
    )
    np.testing.assert_allclose(first, second, atol=0.02)
    print(f"{len(first)} detections agree")
