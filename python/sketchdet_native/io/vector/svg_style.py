"""The SVG properties that decide whether and in what colour a shape shows, after the CSS cascade."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2
import tinycss2.color4

from .. import limits

Style: TypeAlias = dict[str, str]

INHERITED = (
    "clip-rule",
    "color",
    "fill",
    "fill-opacity",
    "fill-rule",
    "stroke",
    "stroke-opacity",
    "stroke-width",
    "visibility",
)
EFFECTS = ("filter", "mask", "mix-blend-mode")
STENCILS = {"clip-path": "clipPath", "mask": "mask"}  # The element that each property refers to.
PROPERTIES = (
    *INHERITED,
    *EFFECTS,
    "clip-path",
    "display",
    "mask-type",
    "opacity",
    "transform",
    "transform-box",
    "transform-origin",
)
WHOLE = re.compile(r"1(\.0*)?|100%")
STEPS_PER_SELECTOR = 200  # What compiling one costs.
LONGEST_VALUE = 1000  # Characters. Every shape looks at what it inherits, so the rest is dropped.


def own_styles(root: Element) -> dict[Element, Style]:
    """What each element's attributes, style sheet rules and `style` attribute set, in that order."""
    rules = _matching_rules(root)
    inline: dict[str, tuple[Style, Style]] = {"": ({}, {})}
    inline_length = 0
    styles = {}
    for element in root.iter():
        text = element.get("style", "")
        if text not in inline:
            inline_length += len(text)
            limits.STYLE_BYTES.check(inline_length, "the style")
            inline[text] = _declarations(text)
        layers = [*rules.get(element, ()), inline[text]]
        style = {key: element.attrib[key] for key in PROPERTIES if key in element.attrib}
        for layer in [normal for normal, _ in layers] + [important for _, important in layers]:
            style |= layer
        values = ((key, value[:LONGEST_VALUE].strip()) for key, value in style.items())
        values = (
            (key, value if key in STENCILS and "#" in value else value.lower()) for key, value in values
        )
        styles[element] = {key: value for key, value in values if value not in ("", "inherit")}
    return styles


def inherit(parent: Style, own: Style) -> Style:
    return {key: parent[key] for key in INHERITED if key in parent} | own


@lru_cache(maxsize=256)
def is_zero(value: str | None) -> bool:
    """Whether an opacity or a width is zero, in any unit."""
    return value is not None and getattr(tinycss2.parse_one_component_value(value), "value", None) == 0


def is_see_through(style: Style) -> bool:
    """Whether what lies under the element's fill may show."""
    has_effect = any(style.get(key, "none") not in ("none", "normal") for key in EFFECTS)
    return has_effect or not all(WHOLE.fullmatch(style.get(key, "1")) for key in ("opacity", "fill-opacity"))


def paint(style: Style, role: str) -> str | None:
    """The `role` ("fill" or "stroke") as "#rrggbb[aa]", or as written if no colour. None if invisible."""
    value = style.get(role, "black" if role == "fill" else "none")
    if value == "currentcolor":
        value = style.get("color", "black")
    if value == "none" or is_zero(style.get(f"{role}-opacity")) or is_zero(style.get(f"{role}-width")):
        return None
    return _colour(value)


@lru_cache(maxsize=256)
def _colour(value: str) -> str | None:
    colour = tinycss2.color4.parse_color(value)
    if not isinstance(colour, tinycss2.color4.Color) or colour.space not in ("srgb", "hsl", "hwb"):
        return value
    levels = bytes(round(255 * min(max(level or 0, 0), 1)) for level in colour.to("srgb"))
    return f"#{levels.hex().removesuffix('ff')}" if levels[3] else None


def _declarations(block: Any) -> tuple[Style, Style]:
    """A block's normal and its !important properties."""
    normal: Style = {}
    important: Style = {}
    for item in tinycss2.parse_blocks_contents(block, skip_comments=True):
        if item.type == "declaration" and item.lower_name in PROPERTIES:
            (important if item.important else normal)[item.lower_name] = tinycss2.serialize(item.value)
    return normal, important


def _selectors(sheet: str) -> Iterator[tuple[Any, tuple[Style, Style]]]:
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True):
        if rule.type == "qualified-rule" and any(declarations := _declarations(rule.content)):
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except cssselect2.SelectorError:
                continue  # CSS drops a rule whose selector is invalid.
            yield from ((selector, declarations) for selector in selectors if not selector.pseudo_element)


def _matching_rules(root: Element) -> dict[Element, list[tuple[Style, Style]]]:
    sheet = "\n".join(element.text or "" for element in root.iter("style"))
    if not sheet:
        return {}
    sheet = re.sub(r"base64,[\w+/=\s]*", "", sheet)  # Embedded fonts are long, and change no line.
    limits.STYLE_BYTES.check(len(sheet), "the style")
    limits.STYLE_STEPS.check(STEPS_PER_SELECTOR * (sheet.count(",") + sheet.count("{")), "the style")
    matcher = cssselect2.Matcher()
    for selector, declarations in _selectors(sheet):
        matcher.add_selector(selector, declarations)
    steps = 0

    class CountedElement(cssselect2.ElementWrapper):  # type: ignore[misc]
        """A selector can take exponential time, so each look at an element is counted."""

        def __getattribute__(self, name: str) -> Any:
            nonlocal steps
            steps += 1
            limits.STYLE_STEPS.check(steps, "the style")
            return super().__getattribute__(name)

    rules = {}
    for element in CountedElement.from_xml_root(root).iter_subtree():
        matches = matcher.match(element)
        steps += len(matches)
        rules[element.etree_element] = [match[-1] for match in matches]
    return rules
