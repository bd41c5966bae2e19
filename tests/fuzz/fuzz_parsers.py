"""Fuzz one file parser with Atheris: `python -m tests.fuzz.fuzz_parsers svg -max_total_time=600`."""

import random
import re
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import atheris

TRACED = ["sketchdet_native", "svgelements"]
# Atheris leaks the large arrays that it compares.
PACKAGE = Path(find_spec("sketchdet_native").origin).parent
UNTRACED = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for pattern in ("vector/svg_clip", "vector/svg_p*", "finding/*", "model/*", "sketch/*", "ink/detection")
    for path in PACKAGE.glob(f"{pattern}.py")
]
TOKENS = [rb"(?m)(?<!^ )(?<!^  )-?\b\d+(?:\.\d+)?", rb'"[^"]*"', rb"<[^<>]*/>", rb"\[[^][]*\]"]
AWKWARD = b"0 -1 1 2 .5 1e-320 1e-9 99999 1e14 1e308 1e999 NaN 99999999999999999999 [] null".split()


def mutate(data, max_size, seed):
    """Half the time, keep the syntax whole: swap values for awkward ones, or for others from the file."""
    rng = random.Random(seed)
    if rng.random() < 0.5:
        return atheris.Mutate(data, max_size)
    for _ in range(rng.randint(1, 4)):
        pattern = rng.choice(TOKENS)
        if tokens := list(re.finditer(pattern, data)):
            token = rng.choice(tokens)
            other = rng.choice(AWKWARD) if pattern == TOKENS[0] else rng.choice(tokens)[0]
            data = data[: token.start()] + other + data[token.end() :]
    return data[:max_size]


def main():
    with atheris.instrument_imports(include=TRACED, exclude=UNTRACED):
        # The readers load on demand, which would be after the tracing is set up.
        from sketchdet_native import detector_file  # noqa: F401
        from sketchdet_native.io.vector import dxf, inkml, markup, quickdraw, stroke3, svg  # noqa: F401
        from tests.fuzz.parsers import PARSERS

    parser = PARSERS[sys.argv[1]]
    folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
    corpus = folder / "corpus"
    corpus.mkdir()
    for index, seed in enumerate(parser.seeds()):
        (corpus / f"seed-{index}").write_bytes(seed)
    options = [f"-artifact_prefix={folder}/", "-rss_limit_mb=2048", "-timeout=60", *sys.argv[2:]]
    atheris.Setup(
        [sys.argv[0], str(corpus), *options], lambda data: parser.check(data, folder), custom_mutator=mutate
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
