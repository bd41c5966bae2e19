"""What `ink read` prints for a person."""

import json
import os
import subprocess
import sys

import pytest


def test_an_export_prints_counts_at_a_terminal_and_json_in_a_pipe(tmp_path):
    terminal, screen = pytest.importorskip("pty").openpty()
    box = [[0, 120, 120, 0, 0], [0, 0, 50, 50, 0]]
    (tmp_path / "page.ndjson").write_text(json.dumps({"drawing": [box]}))
    command = [sys.executable, "-m", "sketchdet_native", "ink", "read", "diagram", "page.ndjson"]
    subprocess.run([*command, "--drawio", "a.drawio"], cwd=tmp_path, stdout=screen, check=True)
    shown = os.read(terminal, 1000).decode()
    os.close(terminal)
    os.close(screen)
    assert shown.strip() == "1 box"
    piped = subprocess.check_output([*command, "--drawio", "b.drawio"], cwd=tmp_path)
    assert [found["category"] for found in json.loads(piped)["objects"]] == ["box"]
