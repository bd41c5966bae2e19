import numpy as np
import pytest

from sketchdet_native.ink import InkModel
from sketchdet_native.ink.settings import EFFORTS
from sketchdet_native.io.pen_drawing import Drawing


def ring(x, y, radius):
    angles = np.linspace(0, 2 * np.pi, 24)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def draw_cart(rng, scale=1.0, shift=(0.0, 0.0)):
    """A box on two wheels, pulled by a handle that starts at the box's top right corner."""
    width, height, radius = rng.uniform([90, 35, 11], [120, 55, 15])
    strokes = [
        np.array([[width, 0], [0, 0], [0, height], [width, height], [width, 0]]),
        ring(0.22 * width, height + radius, radius),
        ring(0.78 * width, height + radius, radius),
        np.array([[width, 0], [width + rng.uniform(35, 50), -rng.uniform(30, 45)]]),
    ]
    strokes = [(stroke + rng.normal(0, 0.4, stroke.shape)) * scale + shift for stroke in strokes]
    return Drawing(strokes, parts=["box", "left wheel", "right wheel", "handle"], category="cart")


@pytest.fixture(scope="session")
def cart():
    return draw_cart


@pytest.fixture(scope="session")
def carts():
    rng = np.random.default_rng(0)
    return [draw_cart(rng) for _ in range(30)]


@pytest.fixture(scope="session")
def cart_model(carts):
    return InkModel.train(carts)


@pytest.fixture
def brief_training(monkeypatch):
    """For tests that train a model but do not depend on how well it detects."""
    monkeypatch.setitem(EFFORTS, "fast", EFFORTS["fast"]._replace(verifier_rounds=2, scenes=0.05))


@pytest.fixture(scope="session")
def figures():
    """One drawing for each of the paper's categories, with every part as one stroke."""

    def square(left, top, right, bottom):
        return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]

    turns = np.linspace(0, 2 * np.pi, 97)
    petals = (14 + 22 * np.abs(np.sin(3 * turns)))[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    leaf = np.array([[0, 100], [14, 82], [36, 74], [26, 94], [0, 100]])
    shapes = {
        "body": {
            "head": ring(0, 0, 18),
            "neck": [[0, 18], [0, 30]],
            "torso": [[0, 30], [0, 90]],
            "left arm": [[0, 40], [-40, 65]],
            "right arm": [[0, 40], [40, 62]],
            "left leg": [[0, 90], [-25, 145]],
            "right leg": [[0, 90], [27, 145]],
        },
        "face": {
            "face": ring(0, 0, 50),
            "left eye": ring(-18, -15, 6),
            "right eye": ring(18, -15, 6),
            "nose": [[0, -6], [-6, 9], [3, 10]],
            "mouth": [[-22, 20], [-10, 30], [10, 30], [22, 20]],
            "left ear": [[-49, -12], [-60, -10], [-62, 0], [-58, 9], [-49, 10]],
            "right ear": [[49, -12], [60, -10], [62, 0], [58, 9], [49, 10]],
        },
        "house": {
            "building": square(0, 0, 100, 90),
            "roof": [[0, 0], [50, -50], [100, 0]],
            "left window": square(12, 15, 32, 35),
            "right window": square(68, 15, 88, 35),
            "door": [[38, 90], [38, 48], [62, 48], [62, 90]],
            "door knob": ring(57, 70, 2),
            "path": [[38, 90], [28, 135], [70, 135], [62, 90]],
        },
        "flower": {
            "petals": petals,
            "stigma": ring(0, 0, 13),
            "stem": [[0, 16], [1, 70], [0, 125]],
            "left leaf": leaf * [-1, 1],
            "right leaf": leaf,
            "pot": [[-35, 125], [35, 125], [26, 180], [-26, 180], [-35, 125]],
            "saucer": [[-42, 180], [42, 180], [35, 192], [-35, 192], [-42, 180]],
        },
    }
    return {name: Drawing(parts.values(), parts=list(parts), category=name) for name, parts in shapes.items()}
