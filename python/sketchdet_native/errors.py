"""The errors that the library raises on purpose."""


class InputError(ValueError):
    """A file or argument cannot be used. The message is one line that names it and the cause."""


class LimitError(InputError):
    """An input is past one of the documented limits."""


class OptionError(InputError):
    """An option has a value that makes no sense."""
