#!/usr/bin/env bash
# Builds the C++ under a sanitizer, beside the ordinary install, and runs the tests that exercise it.
# Usage: tests/sanitize.sh PYTHON address,undefined|thread
set -euo pipefail
python=$1 kinds=$2
target=build/${kinds%%,*}

rm -rf "$target/site"
"$python" -m pip install --quiet --no-deps --target "$target/site" . \
    --config-settings build-dir="$target/objects" --config-settings install.strip=false \
    --config-settings cmake.define.SKETCHDET_SANITIZE="$kinds"

if [[ $kinds == thread ]]; then
    # ThreadSanitizer's memory layout needs address randomisation off.
    runtime=libtsan.so launch=(setarch -R) tests=(tests/detection/test_concurrency.py
        tests/kernels/test_exact_agreement.py -k thread)
else
    runtime=libasan.so launch=() tests=(tests/detection/test_awkward_input.py tests/detection/test_rigid.py
        tests/detection/test_detector.py tests/kernels tests/fuzz/test_kernels.py)
fi
# Python itself is not instrumented, so the runtimes are preloaded, and its leaks at exit are not ours.
# Nor are OpenBLAS and OpenCV, whose thread pools ThreadSanitizer would take for races, so they get one thread.
"${launch[@]}" env PYTHONPATH="$target/site" ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=halt_on_error=1:suppressions=tests/tsan.supp \
    OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 \
    LD_PRELOAD="$(c++ -print-file-name=$runtime) $(c++ -print-file-name=libstdc++.so)" \
    "$python" -m pytest --capture=sys "${tests[@]}"
