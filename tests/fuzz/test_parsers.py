import random

import pytest

from sketchdet_native.io.vector import svg
from tests.fuzz.parsers import PARSERS


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PARSERS)
def test_seeds_are_read_and_their_mutations_fail_only_with_a_message(name, tmp_path, monkeypatch):
    monkeypatch.setattr(svg, "CANVAS_PX", (100,))  # Rendering takes most of the time.
    parser, rng = PARSERS[name], random.Random(0)
    for seed in parser.seeds():
        path = tmp_path / f"seed{parser.suffix}"
        path.write_bytes(parser.wrap(seed))
        assert parser.read(path) is not None
        for _ in range(40):
            at, source = rng.randrange(len(seed)), rng.randrange(len(seed))
            parser.check(seed[:at] + seed[source : source + 2] + seed[at + rng.randrange(3) :], tmp_path)
