"""The options that every command which builds a detector shares. They carry the names of `Detector`'s."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class NumberOrRange(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "N|FROM,TO"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        try:
            first, *rest = map(float, re.split(r"\s*(?:[,:]|\.\.|(?<=\d)-|\s)\s*", value.strip(), maxsplit=1))
        except ValueError:
            self.fail(f"expected a number or a range such as 40,200; got {value!r}", param, ctx)
        return (first, *rest) if rest else first


OPTIONS = (
    click.option(
        "--size",
        type=NumberOrRange(),
        help="The object's diagonal in pixels.  [default: a tenth of the image's, to all of it]",
    ),
    click.option(
        "--rotation",
        type=NumberOrRange(),
        default=15.0,
        show_default=True,
        help="Degrees either way; 180 is any angle.",
    ),
    click.option("--mirror", is_flag=True, help="Also find the mirror image."),
    click.option("--rigid", is_flag=True, help="Match exactly. A picture is then an example of the object."),
    click.option("--scale", type=NumberOrRange(), help="Pixels per unit of the sketch, in place of --size."),
    click.option(
        "--stretch",
        type=float,
        default=1.0,
        help="With --rigid: the factor by which an object may be wider or taller.",
    ),
    click.option(
        "--tilt",
        type=float,
        default=0.0,
        help="With --rigid: the degrees by which an object may lean from the camera.",
    ),
    click.option(
        "--polarity/--no-polarity",
        default=None,
        help="With --rigid: whether light and dark must be as in the example.",
    ),
    click.option(
        "--min-visible",
        type=click.FloatRange(0, 1),
        default=0.6,
        show_default=True,
        metavar="0..1",
        help="With --rigid: the least share of an object that is neither hidden nor outside the frame.",
    ),
    click.option(
        "--tolerance",
        type=float,
        default=1.0,
        show_default=True,
        help="With --rigid: how far a part may depart from its examples, as a multiple of the taught limit.",
    ),
    click.option(
        "--channels",
        type=click.Choice(["rgb", "bgr"]),
        help="The order of colours in the arrays that a saved detector was taught from.",
    ),
    click.option(
        "--plane", metavar="FILE", help="A calibration, with which results also come in millimetres."
    ),
    click.option(
        "--effort", type=click.Choice(["fast", "balanced", "thorough"]), default="balanced", show_default=True
    ),
    click.option("--threads", type=click.IntRange(1), help="[default: the available cores]"),
    click.option("--backend", type=click.Choice(["native", "python"]), default="native", show_default=True),
)


def detector_options(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command
