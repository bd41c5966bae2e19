"""Calls kernels with well-formed arguments, of which it now and then spoils one."""

from collections import Counter

import numpy as np

SIDES = [1, 1, 2, 3, 4, 5, 7, 15, 16, 17, 31, 32, 33, 63, 64, 65, 97, 130]
# Sizes between these are left out: they are legal, and only slow.
WHOLE = [0, 1, -1, 2, 3, 12, 16, 30, 31, 127, -128, 255, 256, 2**15 + 1, 2**31 - 1, -(2**31)]
REAL = [0.0, -0.0, 1.0, -1.0, 0.5, 1e-4, 1e-7, 1e-20, 1e-42, 63.99, 1e3, 1e6, -1e6, 1e30, np.inf, np.nan]
STRANGE = [None, "text", (), [[1], [2, 3]], 2**70, 1j]


class RefusedError(Exception):
    """A kernel raised one of the two errors that it may."""


class Spoiler:
    def __init__(self, seed, accepted: Counter):
        self.rng, self.accepted = np.random.default_rng(seed), accepted
        self.rate = self.pick([0, 0.1, 0.3, 0.6])

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def side(self):
        return self.pick(SIDES)

    def threads(self):
        return self.pick([1, 1, 1, 3])

    def reals(self, *shape, spread=1.0):
        """Scattered, on a coarse grid that makes ties, or all the same."""
        values = self.rng.uniform(-spread, spread, shape)
        ties = np.round(values * 2 / spread) * spread / 2
        return self.pick([values, values, values, ties, np.full(shape, spread / 2)]).astype(np.float32)

    def picture(self, height, width, channels):
        y, x = np.indices((height, width, channels))[:2]
        period = self.pick([1, 2, 3, 8, 20])
        noise = self.rng.integers(0, 256, x.shape)
        rings = np.hypot(x - width / 2, y - height / 2) // period % 2 * 255
        squares = (x // period + y // period) % 2 * 255
        return self.pick([noise, noise // 2, rings, squares, x * 0 + noise.flat[0]]).astype(np.uint8)

    def call(self, name, kernel, *arguments):
        arguments = [self._restrided(a) if isinstance(a, np.ndarray) else a for a in arguments]
        while arguments and self.rng.random() < self.rate:
            at = self.rng.integers(len(arguments))
            arguments[at] = self._spoilt(arguments[at])
        try:
            result = kernel(*arguments)
        except (ValueError, TypeError) as error:
            raise RefusedError from error
        self.accepted[name] += 1
        return result

    def _restrided(self, array):
        """The same values, laid out otherwise."""
        match self.rng.integers(8):
            case 0:
                return np.asfortranarray(array)
            case 1:
                return np.flip(np.flip(array).copy())
            case 2:
                return np.stack([array, array], axis=-1)[..., 0]
            case 3:  # Read-only, and not aligned.
                return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
        return array

    def _spoilt(self, value):
        if self.rng.random() < 0.05:
            return self.pick(STRANGE)
        if isinstance(value, np.ndarray) and value.size and value.ndim:
            return self._spoilt_array(value)
        if hasattr(value, "_fields"):
            name = self.pick(value._fields)
            return value._replace(**{name: self._spoilt(getattr(value, name))})
        if isinstance(value, list | tuple) and value:
            items, at = list(value), self.rng.integers(len(value))
            items[at : at + 1] = self.pick([[], [items[at]] * 2, *[[self._spoilt(items[at])]] * 6])
            return type(value)(items)
        return self.pick(REAL if isinstance(value, float) else WHOLE)

    def _spoilt_array(self, array):
        axis = self.rng.integers(array.ndim)
        if self.rng.random() < 0.2:
            shorter, empty = np.delete(array, 0, axis), array.take([], axis)
            return self.pick([shorter, empty, array.repeat(2, axis), array[None], array[0], array.T])
        awkward = np.array(self.pick(REAL if array.dtype.kind == "f" else WHOLE)).astype(array.dtype)
        with np.errstate(all="ignore"):
            if self.rng.random() < 0.4:
                return array * awkward
        return np.where(self.rng.random(array.shape) < self.pick([1 / array.size, 0.3, 1]), awkward, array)
