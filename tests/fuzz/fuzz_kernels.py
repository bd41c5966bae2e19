"""Fuzz the C++ kernels, best in a build with sanitizers: `python -m tests.fuzz.fuzz_kernels 600`.

The arguments are seconds and, optionally, the first seed. After a crash, the last seed shown repeats it.
"""

import itertools
import sys
import time
from collections import Counter
from contextlib import suppress

from sketchdet_native.backends import _core
from tests.fuzz.kernel_cases import CASES
from tests.fuzz.spoiler import RefusedError, Spoiler


def run_case(seed, accepted):
    """Adds the calls that the kernels accepted to the counter."""
    with suppress(RefusedError):
        CASES[seed % len(CASES)](Spoiler(seed, accepted), _core)


def main(seconds, first=0):
    accepted, deadline = Counter(), time.monotonic() + seconds
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(first)):
        print(f"\rseed {seed} ", end="", file=sys.stderr)
        run_case(seed, accepted)
    print("\nAccepted calls:", dict(accepted))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
