"""The errors that the library raises on purpose."""


class InputError(ValueError):
    """A file or argument cannot be used. The message is one line that names it and the cause."""


class LimitError(InputError):
    """An input is past one of the documented limits."""


class NotADrawingError(InputError):
    """A picture that was to be read as a drawing is a photo."""


class OptionError(InputError):
    """An option has a value that makes no sense."""


def install_advice(extra: str) -> str:
    """How to get an extra. The package is not on PyPI, where its name could fetch a stranger's."""
    return f'run pip install ".[{extra}]" in a clone of sketchdet-native'
