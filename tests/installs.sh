#!/usr/bin/env bash
# Installs the package as users do, each time into a clean environment, and runs the main job outside the checkout.
# Usage: tests/installs.sh [wheel] [pure] [git] [old-cpu] [wheel-tests] [floors]; PYTHON picks the interpreter.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$checkout"/examples/{swan.svg,lake.jpg} .

install() {
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/python" -m pip install --quiet "${@:2}"
}

finds_three_swans() {
    "$@" --json | tee found.json | "${PYTHON:-python3}" -c 'import json, sys; sys.exit(len(json.load(sys.stdin)["detections"]) != 3)'
}

setting() {
    "${PYTHON:-python3}" "$checkout/tests/requirements.py" "$1"
}

ways=("$@")
((${#ways[@]})) || ways=(wheel pure old-cpu wheel-tests floors)
for way in "${ways[@]}"; do
    case $way in
    wheel) # Built from the sdist, so this checks both.
        install tools build auditwheel patchelf
        tools/bin/python -m build --outdir dist "$checkout" >/dev/null
        PATH=$work/tools/bin:$PATH auditwheel repair --wheel-dir repaired dist/*.whl 2>/dev/null
        du -k repaired/*.whl | awk '{ print; exit $1 > 6500 }'
        install wheel repaired/*.whl
        finds_three_swans wheel/bin/sketchdet detect swan.svg lake.jpg
        (wheel/bin/sketchdet detect swan.svg lake.jpg --draw out.mp4 2>&1 || true) | grep -F '".[video]"'
        ;;
    wheel-tests) # After `wheel`: what the wheel workflow runs, with only what it installs.
        wheel/bin/python -m pip install --quiet --requirement <(setting test-requires)
        command=$(setting test-command)
        PATH=$work/wheel/bin:$PATH bash -c "${command//\{project\}/\"$checkout\"} --quiet"
        ;;
    floors) # After `wheel`: the tests that lean most on the libraries, with the oldest that are allowed.
        install floors repaired/*.whl --requirement <(setting floors) --requirement <(setting test-requires)
        floors/bin/python -m pytest --quiet "$checkout"/tests/detection/test_exact*.py \
            "$checkout"/tests/{inputs/test_{pdf,photo,video},pipeline/test_video_runs,world/test_plane}.py
        ;;
    old-cpu) # After `wheel`: the same detections on a CPU without AVX.
        [[ $(uname -m) == x86_64 ]] || continue
        finds_three_swans wheel/bin/sketchdet detect swan.svg lake.jpg
        mv found.json native.json
        export OPENBLAS_CORETYPE=Nehalem # In case the machine has pinned NumPy to its own CPU.
        qemu-x86_64 -cpu Nehalem wheel/bin/python -m sketchdet_native info | grep sse2
        finds_three_swans qemu-x86_64 -cpu Nehalem wheel/bin/python -m sketchdet_native detect swan.svg lake.jpg
        wheel/bin/python "$checkout/tests/compare_detections.py" native.json found.json
        ;;
    pure)
        CC=false CXX=false install pure "$checkout" --config-settings wheel.cmake=false
        finds_three_swans pure/bin/sketchdet detect swan.svg lake.jpg --backend python
        (pure/bin/sketchdet detect swan.svg lake.jpg 2>&1 || true) | grep -- "--backend python"
        ;;
    git)
        install git "git+file://$checkout"
        finds_three_swans git/bin/sketchdet detect swan.svg lake.jpg
        ;;
    *) echo "unknown check: $way" >&2 && exit 2 ;;
    esac
    echo "$way: passed"
done
