"""The numbers that are compiled into the C++ are those that Python reads from backends/constants.py."""

import re
from pathlib import Path

import pytest

from sketchdet_native.backends import constants

ROOT = Path(__file__).parents[2]
GROUP = re.compile(r"^# (cpp/.+)\n((?:[A-Z].*\n)+)", re.MULTILINE)
FILES_OF = {
    name: files.split(", ")
    for files, lines in GROUP.findall(Path(constants.__file__).read_text())
    for name in re.findall(r"^\w+", lines, re.MULTILINE)
}


def compiled_constants(files):
    """The text of each `constexpr` value in these files, by name. Those that copy a member are left out."""
    source = re.sub(r"//.*", "", "".join((ROOT / file).read_text() for file in files))
    declarations = re.findall(r"constexpr [\w:]+ (\w+ =[^;:]+);", source)
    return {name: text for line in declarations for name, text in re.findall(r"(\w+) =([^,]+)", line)}


def value_of(text):
    """For arithmetic on literals, such as `Index{1} << 28` or `1.F / 12`."""
    return eval(re.sub(r"Index\{(\d+)\}", r"\1", text).replace("F", "").strip(), {"__builtins__": {}})


def test_every_constant_names_its_cpp_files():
    assert set(FILES_OF) == {name for name in vars(constants) if name.isupper()}


@pytest.mark.parametrize("name", FILES_OF)
def test_the_cpp_has_the_same_value(name):
    compiled, words = compiled_constants(FILES_OF[name]), name.lower().split("_")
    endings = ["_".join(words[first:]) for first in range(len(words))]
    found = [ending for ending in endings if ending in compiled]
    assert found, f"none of {FILES_OF[name]} has a constant called {endings[0]}"
    assert value_of(compiled[found[0]]) == getattr(constants, name)
