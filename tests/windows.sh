#!/usr/bin/env bash
# Cross-compiles and links the core for Windows with Clang. With micromamba to fetch a Python for Windows, it also
# runs the package under Wine, and compares its detections with this machine's.
# Needs root on Debian 12 for x86-64. Usage: tests/windows.sh PYTHON, with the package and pybind11 in PYTHON.
set -euo pipefail
# The script changes folder, so the path must be absolute; with links followed, it would leave its environment.
python=$(realpath --no-symlinks "$(command -v "$1")") checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
export WINEPREFIX=$work/wine WINEDEBUG=-all
trap 'wineserver --kill 2>/dev/null || true; rm -rf "$work"' EXIT

install() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    apt-get update --quiet=2
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes --no-install-recommends "$@" >/dev/null
}

install clang lld g++-mingw-w64-x86-64-posix
runtime=$(dirname "$(x86_64-w64-mingw32-g++-posix -print-libgcc-file-name)")
compile=(clang++ --target=x86_64-w64-mingw32 -std=c++20 -O2 -ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi
    -isystem "$runtime/include/c++" -isystem "$runtime/include/c++/x86_64-w64-mingw32" -I"$checkout/cpp")
link=(clang++ --target=x86_64-w64-mingw32 -fuse-ld=lld -shared -static -pthread -L"$runtime")

cd "$checkout/cpp"
ls ./*/*.cpp | grep -v /bindings/ | while read -r source; do echo "$source" -o "$work/${source//\//_}.o"; done |
    xargs -P "$(nproc)" -L 1 "${compile[@]}" -c
cd "$work"
objects=(._*.o)
"${link[@]}" "${objects[@]}" -o core.dll
# MinGW's runtime has these, but Microsoft's, which the wheels link with, does not.
if x86_64-w64-mingw32-nm --undefined-only "${objects[@]}" | grep -E '__cpu_(model|features|indicator)'; then exit 1; fi
echo "windows: the core links"
command -v micromamba >/dev/null || { echo "windows: not run, for lack of micromamba" && exit; }

install wine wine64
micromamba create --quiet --yes --prefix "$work/python" --platform win-64 --channel conda-forge python=3.11
site=python/Lib/site-packages
"$python" "$checkout/tests/requirements.py" with-video >requirements.txt
"$python" -m pip install --quiet --target $site --upgrade --only-binary :all: --python-version 3.11 --platform win_amd64 \
    --requirement requirements.txt colorama
cp -r "$checkout/python/sketchdet_native" $site
printf '#include "%s"\n' "$checkout"/cpp/bindings/*.cpp >bindings.cpp
# MinGW built std::call_once for emulated thread-local storage, with which a process hangs at exit once a thread
# has ended. So these are defined again, for the native kind that Clang uses.
cat >>bindings.cpp <<'END'
namespace std {
__thread void* __once_callable;
__thread void (*__once_call)();
extern "C" void __once_proxy() { __once_call(); }
}
END
"${compile[@]}" -O1 -c bindings.cpp -Ipython/include -I"$("$python" -c 'import pybind11; print(pybind11.get_include())')"
"${link[@]}" bindings.o "${objects[@]}" python/libs/python311.lib -o $site/sketchdet_native/backends/_core.pyd

# Wine's own C runtime lacks functions that NumPy calls, so Python's copy of Microsoft's is used.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml=" WINEPATH=$work/python/Library/bin
windows() { env -u PYTHONPATH timeout 120 wine python/python.exe -m sketchdet_native "$@" </dev/null 2>&1 | cat; }
mkdir photos
cp "$checkout/examples/lake.jpg" photos
# The SVG reader needs bcryptprimitives.dll, which Debian's Wine lacks, so the sketch is read here.
"$python" -m sketchdet_native model "$checkout/examples/swan.svg" --out swan.sketchdet
detect=(detect swan.sketchdet photos --min-score 0.05)
windows info
windows "${detect[@]}" --out windows.json --csv windows.csv --draw drawn.mp4
windows "${detect[@]}" --out windows.json --resume | grep "1 done earlier"
mkdir -p wine/dosdevices/unc/server/share # Wine shows this folder as a network share.
windows index photos --out '\\server\share\photos.index'
windows search swan.sketchdet '\\server\share\photos.index' | grep lake.jpg
"$python" -m sketchdet_native "${detect[@]}" --out here.json
"$python" "$checkout/tests/compare_detections.py" here.json windows.json
cp "$checkout/examples/tray.jpg" .
"$python" -m sketchdet_native model "$checkout/examples/bracket.svg" --rigid --rotation 180 --out bracket.sketchdet
windows detect bracket.sketchdet tray.jpg --out windows-rigid.json
"$python" -m sketchdet_native detect bracket.sketchdet tray.jpg --out here-rigid.json
"$python" "$checkout/tests/compare_detections.py" here-rigid.json windows-rigid.json
echo "windows: passed under Wine"
