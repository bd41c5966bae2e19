"""Makes an SVG tree safe to hand to resvg: the copy names no other file, and its cost is within limits."""

import io
import math
import re
from collections import Counter
from functools import reduce
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

import numpy as np
import resvg_py
from numpy.typing import NDArray
from PIL import Image

from ...errors import InputError
from .. import limits
from .curves import Expansion
from .svg_geometry import SHAPES

GRADIENTS = ("linearGradient", "radialGradient")
KEPT = {*SHAPES, *GRADIENTS, "stop", "svg", "g", "a", "switch", "use", "symbol", "defs", "clipPath", "mask"}
LABELS = ("inkscape:label", "data-name", "serif:id")
NAMESPACED = re.compile(":|^xmlns")
MAX_GRADIENT_STOPS = 64  # A gradient with more keeps only every nth stop.
# Matches `a` and `use` as CSS selectors. They need renaming, because each <use> is expanded into an <a>.
LINK_OR_USE = re.compile(r"(?<![^\s},>+])(?:a|use)(?![\w-])")
ARGUMENT = r"(?:[^(),]|\([^()]*+\))*+"  # One argument of a CSS function.
REWRITES: tuple[tuple[str, Any], ...] = (
    # Drop comments and embedded fonts. The other rules rewrite CSS that resvg would paint wrongly.
    (r"(?s)(?:\s|/\*.*?(?:\*/|$)|base64,[\w+/=\s]*)++", " "),
    *[(rf"(?:light-dark\(|var\([^(),]*+,)({ARGUMENT})(?:,{ARGUMENT})?\)", r"\1")] * 2,
    (r"\b(?:var|color|hwb|(?:ok)?l(?:ab|ch))\([^()]*+\)|\bcurrentcolor", "currentColor"),
    (r" ?/ ?([\d.]++)(%?)\)", lambda alpha: f",{alpha[1]}{alpha[2] and 'e-2'})"),
    (r"(?<![\w.#-])[A-Z][\w-]*+(?= ?:)", lambda name: name[0].lower()),
    (r"\bbackground(?= ?:)", "background-color"),
    (r"(?<![\w.#-])font ?:[\w ]{0,60}?([\d.]{1,20}+(?:px|pt|em|%))[^;{}!]*+", r"font-size:\1"),
)


def safe_copy(root: Element) -> Element:
    """The tree with each <use> expanded, and the style sheet as its last child. Only the KEPT tags stay."""
    by_id = {element.get("id"): element for element in reversed(list(root.iter()))}
    expansion, depths = Expansion(), Counter[int]()

    def copy(element: Element, depth: int, parent: Element) -> Element:
        # Long attributes cost memory in each copy, and so do nested transparent groups: count them extra.
        expansion.add_elements(1 + depth // 10 + sum(map(len, element.attrib.values())) // 500, depth)
        depths[depth] += 1
        tag, children, link = element.tag, list(element), element.get("href", "#").strip()
        twin = Element(tag, {key: text for key, text in element.items() if not NAMESPACED.search(key)})
        twin.attrib |= {key: _css(text) for key, text in twin.items() if key in ("style", "fill", "stroke")}
        names = (*LABELS, "id") if tag == "g" and parent.tag != "use" else LABELS
        twin.set("data-name", next(filter(None, map(element.get, names)), "")[:200])
        if tag == "use" and not link.startswith("#"):
            raise InputError(f"<use> refers to another file, which is never opened: {link!r:.60}")
        # A <use> becomes a group (<a>) that holds a copy of its target. A clip path may not hold groups, so
        # there it stays a <use>, and refers to that copy.
        if tag == "use":
            twin.tag = tag if parent.tag == "clipPath" else "a"
            children = [by_id[link[1:]]] if link[1:] in by_id else []
        elif tag in ("symbol", "svg") and parent.tag == "use":
            twin.tag = "svg"
            twin.attrib |= {key: parent.get(key, twin.get(key, "100%")) for key in ("width", "height")}
        elif tag in GRADIENTS:
            children = children[:: 1 + len(children) // MAX_GRADIENT_STOPS]
            if link[1:] in by_id:
                # The copy is discarded. Making it checks the limits on a chain of gradients.
                copy(by_id[link[1:]], depth + 1, element)
        elif tag == "pattern":
            twin.tag, children = GRADIENTS[0], [Element("stop", {"stop-color": "grey", "stop-opacity": ".5"})]
        elif tag not in KEPT or (tag == "mask" and element.find(".//image") is not None):
            return Element("text" if tag in ("text", "image") else "desc")  # <switch> may choose a <text>.
        twin.extend([copy(child, depth + 1, element) for child in children])
        if twin.tag == "use" and children:
            twin[0].set("id", name := f"copy.{depths.total()}")
            twin.set("href", f"#{name}")
        return twin

    tree = copy(root, 1, root)
    sheet = _css(" ".join(style.text or "" for style in root.iter("style")))
    SubElement(tree, "style").text = LINK_OR_USE.sub(lambda tag: "a" if tag[0] == "use" else "link", sheet)
    limits.STYLE_BYTES.check(len(sheet), "the style")
    # Bound the cost of matching selectors. One that names k ancestors may be tried on every choice of k of an
    # element's ancestors.
    above = Counter(max(len(selector.split()) - 1, 0) for selector in re.split(r"\{[^{}]*+\}|,", sheet))
    tries = (m * n * math.comb(d, min(k, d // 2)) for k, m in above.items() for d, n in depths.items())
    limits.STYLE_STEPS.check(sum(tries) + depths.total() * len(sheet) / 50, "the style")
    return without(tree, r"filter|marker[\w-]*")


def _css(text: str) -> str:
    return reduce(lambda text, rule: re.sub(rule[0], rule[1], text), REWRITES, text).strip()


def without(tree: Element, names: str) -> Element:
    """A copy in which the attributes and CSS properties that match the pattern `names` have no effect.

    They get the prefix "no-", which makes them unknown to resvg.
    """
    return fromstring(re.sub(rf"(?<![\w.#-])(?=(?:{names}) ?[:=])", "no-", tostring(tree, "unicode")))


def render(tree: Element, width: int, height: int, paper: str | None = None) -> NDArray[np.uint8]:
    """resvg's picture, as RGBA."""
    tree.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "width": str(width), "height": str(height)}
    text = tostring(tree, "unicode")
    png = resvg_py.svg_to_bytes(text, background=paper, dpi=96, languages=["en"], skip_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(png)))
