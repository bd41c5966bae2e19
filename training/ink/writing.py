"""Generates handwriting from the Hershey fonts' single-line letters. Capitals are 1 high."""

from functools import cache

import numpy as np
from HersheyFonts import HersheyFonts

LETTERS = "eeeetttaaaooooiiinnnssshrrrdllcuumwfgyppbvkjxqz"
LABELS = [
    "yes",
    "no",
    "Yes",
    "No",
    "YES",
    "NO",
    "true",
    "false",
    "then",
    "else",
    "Y",
    "N",
    "0",
    "1",
    "ok",
    "T",
    "F",
]
SIGNS = ["=", "=", "=", "<", ">", ">", "<=", ">=", "+", "-", "*", "/", "==", ",", "%", ":", "++", "->"]
# Letters that people write otherwise than the fonts do, as strokes of (x, height above the baseline).
OTHER_FORMS = {
    "I": [[(0, 1), (0.5, 1)], [(0.25, 1), (0.25, 0)], [(0, 0), (0.5, 0)]],
    "1": [[(0, 0.45), (0.4, 1), (0.4, 0)]],
    "E": [[(0.55, 1), (0, 1), (0, 0), (0.6, 0)], [(0, 0.5), (0.5, 0.5)]],
    "Y": [[(0, 1), (0.3, 0.5)], [(0.65, 1), (0.1, -0.1)]],
    "N": [[(0, 0), (0.05, 1), (0.6, 0), (0.7, 1.1)]],
    "A": [[(0, 0), (0.35, 1), (0.7, 0)], [(0.05, 0.4), (0.7, 0.45)]],
    "7": [[(0, 1), (0.6, 1), (0.2, 0)], [(0.1, 0.5), (0.65, 0.5)]],
    "*": [[(0, 0.7), (0.5, 0.2)], [(0.5, 0.7), (0, 0.2)], [(-0.05, 0.45), (0.55, 0.45)]],
    "[": [[(0.3, 1.1), (0, 1.1), (0, -0.15), (0.3, -0.15)]],
    "]": [[(0, 1.1), (0.3, 1.1), (0.3, -0.15), (0, -0.15)]],
}
HERSHEY_HEIGHT = 21  # The height of a capital, in the fonts' units.
HERSHEY_BASELINE = 9


@cache
def _font(name):
    font = HersheyFonts()
    font.load_default_font(name)
    return font


@cache
def _glyph(font, letter):
    """Strokes that start at x = 0, with y down from the baseline. A tiny ring becomes a dot."""
    if font is None:
        strokes = [np.array(stroke) @ (1, -1j) for stroke in OTHER_FORMS[letter]]
    else:
        strokes = [np.array(stroke) @ (1, 1j) for stroke in _font(font).strokes_for_text(letter)]
        strokes = [(stroke - 1j * HERSHEY_BASELINE) / HERSHEY_HEIGHT for stroke in strokes]
    strokes = [
        stroke[:2] if np.ptp(stroke.real) + np.ptp(stroke.imag) < 0.2 else stroke for stroke in strokes
    ]
    left = min((stroke.real.min() for stroke in strokes), default=0)
    return [np.interp(np.arange(2 * len(s) - 1) / 2, np.arange(len(s)), s - left) for s in strokes]


class Writer:
    """One person's handwriting. `neatness` runs from 0 to 1, which is print."""

    def __init__(self, rng, neatness=0.0):
        self.rng, between = rng, rng.uniform
        self.font = rng.choice(
            ["futural", "scripts", "cursive", "greeks", "japanese"], p=[0.7, 0.14, 0.11, 0.03, 0.02]
        )
        is_cursive = self.font in ("scripts", "cursive")
        self.mess = between(0.4, 1.6) * (1 - neatness)
        self.slant, self.width = rng.normal(0.08, 0.15) * (1 - neatness), np.exp(rng.normal(-0.12, 0.2))
        self.spacing = between(-0.03, 0.08) if is_cursive else between(0.05, 0.35)
        self.joins_in_letters = between(0.2, 0.95)
        self.joins_letters = between(0.3, 0.97) if is_cursive else between(0, 0.85) ** 3
        self.capitals = rng.choice([0, 0.5, 1], p=[0.5, 0.3, 0.2])

    def phrase(self, most):
        """A line of up to about `most` letters: words, or a formula."""
        rng = self.rng

        def word(count):
            text = "".join(LETTERS[n] for n in rng.integers(len(LETTERS), size=count))
            return (
                text.upper()
                if self.capitals == 1
                else text.capitalize()
                if rng.random() < self.capitals
                else text
            )

        def term():
            kind = rng.random()
            if kind < 0.55:
                return rng.choice(list("ABXYNTFinkxyabRSMO"))
            if kind < 0.75:
                return rng.choice(["0", "1", "0", "1", str(rng.integers(200))])
            return word(rng.integers(1, 6)) + rng.choice(["", "", "[i]", "(x)"])

        is_formula = rng.random() < 0.5
        text = term() if is_formula else word(rng.integers(2, 8))
        while len(text) < most - 2 or (is_formula and len(text) == 1 < most):
            space = " " * (rng.random() < 0.5)
            text += (
                space + rng.choice(SIGNS) + space + term() if is_formula else " " + word(rng.integers(1, 7))
            )
        return text[: most + 2] + rng.choice(["", "?", "."], p=[0.88, 0.1, 0.02])

    def label(self):
        return self.rng.choice(LABELS) if self.rng.random() < 0.85 else self.phrase(self.rng.integers(2, 8))

    def block(self, lines):
        """The strokes of some lines of text, centred on the origin, and half their width and height."""
        strokes, leading, centring = [], self.rng.uniform(1.25, 2.1), self.rng.choice([0, 0.5])
        for number, text in enumerate(lines):
            line, width = self._line(text)
            tilt = np.exp(1j * self.rng.normal(0, 0.035 * self.mess))
            strokes += [(stroke - centring * width) * tilt + 1j * leading * number for stroke in line]
        strokes = strokes or [np.zeros(1, complex)]
        points = np.concatenate(strokes)
        low, high = (
            complex(points.real.min(), points.imag.min()),
            complex(points.real.max(), points.imag.max()),
        )
        return [stroke - (low + high) / 2 for stroke in strokes], (high - low) / 2

    def _line(self, text):
        rng, strokes, x, may_join = self.rng, [], 0.0, False
        for letter in text:
            font = self.font if letter.isalpha() and (letter.islower() or rng.random() < 0.3) else "futural"
            glyph = _glyph(None if letter in OTHER_FORMS and rng.random() < 0.5 else font, letter)
            if not glyph:
                x, may_join = x + rng.uniform(0.2, 0.7), False
                continue
            noise = self.mess * rng.standard_normal(12).view(complex)
            size = np.exp(0.15 * noise[0].real) * (1 if letter.isalnum() else rng.uniform(0.55, 1.1))
            right = x
            for number, ideal in enumerate(glyph):
                u, v = ideal.real, ideal.imag + 0.5
                z = ideal + 0.1 * (
                    noise[1] * u + noise[2] * v + noise[3] * u * v + noise[4] * np.sin(4 * v + 3 * u) / 2
                )
                z = (z + 0.4j + 0.04 * self.mess * complex(*rng.standard_normal(2))) * size + 0.06j * noise[
                    5
                ].real
                z = x + z.real * self.width - self.slant * z.imag + 1j * z.imag
                if len(z) > 3 and self.mess > 0.7:
                    z[1:-1] = (z[:-2] + 2 * z[1:-1] + z[2:]) / 4
                right = max(right, z.real.max())
                if number and abs(z[-1] - strokes[-1][-1]) < abs(z[0] - strokes[-1][-1]) - 0.2:
                    z = z[::-1]
                if number:
                    is_joined = rng.random() < self.joins_in_letters * (
                        1 if abs(z[0] - strokes[-1][-1]) < 0.3 else 0.45
                    )
                    is_joined &= letter.isalnum() and letter not in "ijtxX"
                else:
                    is_joined = may_join and letter.islower() and rng.random() < self.joins_letters
                strokes.append(np.concatenate([strokes.pop(), z]) if is_joined else z)
            if rng.random() < 0.015 * self.mess:  # Gone over again
                strokes += [z + 0.05 * complex(*rng.standard_normal(2)) for _ in range(rng.integers(1, 4))]
            x, may_join = (
                right + self.spacing + 0.05 * noise[5].imag + 0.15 * (not letter.isalnum()),
                letter.islower(),
            )
        return strokes, x
