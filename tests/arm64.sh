#!/usr/bin/env bash
# Cross-compiles the core for arm64, runs it under qemu, and compares its detections with this machine's.
# Needs root on Debian 12 for x86-64. Usage: tests/arm64.sh PYTHON [PHOTO...], with the package and pybind11 in PYTHON.
set -euo pipefail
python=$(command -v "$1") checkout=$(cd "$(dirname "$0")/.." && pwd)
detect=(-m sketchdet_native detect "$checkout/examples/swan.svg" "$checkout/examples/lake.jpg" "${@:2}" --min-score 0.05 --json)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

dpkg --add-architecture arm64
apt-get update --quiet=2
apt-get install --quiet=2 --yes --no-install-recommends g++-aarch64-linux-gnu qemu-user >/dev/null
(
    cd "$work"
    apt-get download --quiet=2 {python3.11-minimal,libpython3.11-{minimal,stdlib,dev},libexpat1,zlib1g,libffi8,libssl3,libbz2-1.0,liblzma5}:arm64
    for package in *.deb; do dpkg --extract "$package" root; done
)
"$python" -m pip install --quiet --target "$work/site" --only-binary :all: --python-version 3.11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy opencv-python-headless pillow click svgelements resvg-py

cp -r "$checkout/python/sketchdet_native" "$work/site"
printf '#include "%s"\n' "$checkout"/cpp/bindings/*.cpp >"$work/bindings.cpp"
aarch64-linux-gnu-g++ -std=c++20 -O3 -shared -fPIC -ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi -fvisibility=hidden \
    -I"$checkout/cpp" -I"$work/root/usr/include" -I"$work/root/usr/include/python3.11" \
    -I"$("$python" -c 'import pybind11; print(pybind11.get_include())')" \
    "$work/bindings.cpp" $(ls "$checkout"/cpp/*/*.cpp | grep -v /bindings/) -o "$work/site/sketchdet_native/backends/_core.so"

arm=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E PYTHONHOME="$work/root/usr" -E PYTHONPATH="$work/site"
    -E LD_LIBRARY_PATH="$work/root/usr/lib/aarch64-linux-gnu:$work/root/lib/aarch64-linux-gnu" "$work/root/usr/bin/python3.11")
"$python" "${detect[@]}" >"$work/here.json"
for cpu in cortex-a72 neoverse-n1; do # Without dot products, and with them
    QEMU_CPU=$cpu "${arm[@]}" -c 'from sketchdet_native.backends import _core; print(_core.instruction_set())'
    QEMU_CPU=$cpu "${arm[@]}" "${detect[@]}" >"$work/arm.json"
    "$python" "$checkout/tests/compare_detections.py" "$work/here.json" "$work/arm.json"
done
