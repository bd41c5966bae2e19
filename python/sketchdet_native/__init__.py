"""Draw an object once and find it in any photo, in milliseconds, on a CPU."""

from .errors import InputError, LimitError, OptionError

__version__ = "0.1.0"
__all__ = ["InputError", "LimitError", "OptionError"]
