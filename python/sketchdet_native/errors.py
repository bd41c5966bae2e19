"""The errors that the library raises on purpose."""


class InputError(ValueError):
    """A file or an argument cannot be used. The message is one line that names the input and the cause.

    It is a `ValueError`. Catching it also catches `LimitError` and `OptionError`.
    """


class LimitError(InputError):
    """An input is too large: it is past one of the limits that docs/inputs.md lists."""


class NotADrawingError(InputError):
    """A picture that was to be read as a drawing is a photo."""


class OptionError(InputError):
    """An option has a value that is not allowed, or options are combined in a way that is not."""


def install_advice(extra: str) -> str:
    """The part of an error message that tells how to install an optional extra, such as "pdf".

    It says to install from a clone. The package is not on PyPI, so its name could fetch someone else's.
    """
    return f'run pip install ".[{extra}]" in a clone of sketchdet-native'
