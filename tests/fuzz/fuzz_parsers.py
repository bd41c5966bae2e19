"""Fuzz one file parser with Atheris: `python -m tests.fuzz.fuzz_parsers svg -max_total_time=600`."""

import sys
import tempfile
from pathlib import Path

import atheris

TRACED = ["sketchdet_native", "svgelements", "cssselect2"]


def main():
    with atheris.instrument_imports(include=TRACED):
        # The readers load on demand, which would be after the tracing is set up.
        from sketchdet_native import decoding  # noqa: F401
        from sketchdet_native.vector import dxf, inkml, markup, quickdraw, stroke3, svg  # noqa: F401
        from tests.fuzz.parsers import PARSERS

    parser = PARSERS[sys.argv[1]]
    folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
    corpus = folder / "corpus"
    corpus.mkdir()
    for index, seed in enumerate(parser.seeds()):
        (corpus / f"seed-{index}").write_bytes(seed)
    options = [f"-artifact_prefix={folder}/", "-rss_limit_mb=2048", "-timeout=60", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], str(corpus), *options], lambda data: parser.check(data, folder))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
