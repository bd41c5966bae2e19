"""Keep the manifest of the shipped ink weights: what made each file, with which versions, and its hash."""

import hashlib
import json
import platform
import sys
from pathlib import Path

import sketchdet_native
from sketchdet_native.ink.model import BUILTIN

MANIFEST = BUILTIN / "manifest.json"


def record(path: Path, script: str, seed: int) -> None:
    """A file that is written elsewhere than into the package is not recorded."""
    if not path.resolve().is_relative_to(BUILTIN.resolve()):
        return
    versions = {"sketchdet": sketchdet_native.__version__, "python": platform.python_version()}
    versions |= {
        name: sys.modules[name].__version__ for name in ("numpy", "cv2", "torch") if name in sys.modules
    }
    entries = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else {}
    entries[path.resolve().relative_to(BUILTIN.resolve()).as_posix()] = {
        "script": f"training/ink/{Path(script).name}",
        "seed": seed,
        "versions": versions,
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }
    lines = (f"  {json.dumps(name)}: {json.dumps(entries[name])}" for name in sorted(entries))
    MANIFEST.write_text("{\n" + ",\n".join(lines) + "\n}\n")
