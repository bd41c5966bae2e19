"""Records how each file of weights was made, in manifest.json beside it."""

import hashlib
import json
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

LIBRARIES = ("numpy", "cv2", "torch")


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def record(weights: Path, command: str, seed: int, *, reads: Sequence[Path] = ()) -> None:
    """`reads` are the other weights whose output these were trained on."""
    path = weights.with_name("manifest.json")
    entries = json.loads(path.read_text()) if path.exists() else {}
    versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    entries[weights.name] = {
        "command": command,
        "seed": seed,
        "versions": {"python": platform.python_version(), **versions},
        "sha256": digest(weights),
        "reads": {other.name: digest(other) for other in reads},
    }
    path.write_text(json.dumps(dict(sorted(entries.items())), indent=2) + "\n")
