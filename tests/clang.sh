#!/usr/bin/env bash
# Builds with Clang, as macOS and Windows do, beside the ordinary install, and runs the kernel and detector tests.
# Usage: tests/clang.sh PYTHON
set -euo pipefail
python=$1 target=build/clang

rm -rf "$target/site"
CC=clang CXX=clang++ "$python" -m pip install --quiet --no-deps --target "$target/site" . \
    --config-settings build-dir="$target/objects"
PYTHONPATH="$target/site" "$python" -m pytest tests/kernels tests/detection/test_detector.py
