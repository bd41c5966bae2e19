import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchdet_native.errors import OptionError
from sketchdet_native.sketch import Contour, Sketch, as_sketch, decompose
from tests.sketch.figures import ANIMAL, BRACKET, MUG, arc, gear, loop


def length(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def checked(sketch):
    """The sketch's decomposition, after checking all that the matcher relies on."""
    tree = decompose(sketch)
    assert 1 <= len(tree.parts) <= 12
    assert 1 <= len(tree.segments) <= 160
    assert tree.parts[0].parent == -1
    assert all(0 <= part.parent < k for k, part in enumerate(tree.parts) if k)
    assert all(np.isfinite(part.joint).all() for part in tree.parts)
    assert {segment.part for segment in tree.segments} == set(range(len(tree.parts)))
    owners = [segment.contour for segment in tree.segments]
    assert owners == sorted(owners)
    pairs = []
    for index in set(owners):
        contour, of_contour = sketch.contours[index], [k for k, owner in enumerate(owners) if owner == index]
        lengths = [length(tree.segments[k].points) for k in of_contour]
        assert sum(lengths) == pytest.approx(contour.length)
        assert len(of_contour) == 1 or min(lengths) > 0.028 * sketch.diagonal
        if not contour.closed:
            assert tree.segments[of_contour[0]].points[0] == pytest.approx(contour.points[0])
        for a, b in zip(of_contour, of_contour[1:] + of_contour[:1] * contour.closed, strict=False):
            assert (tree.segments[a].points[-1] == tree.segments[b].points[0]).all()
            if a != b and tree.segments[a].part == tree.segments[b].part:
                pairs.append((a, b))
    assert sorted(tree.pairs) == sorted(pairs)
    for segment in tree.segments:
        assert (segment.knots[[0, -1]] == segment.points[[0, -1]]).all()
        assert np.hypot(*np.diff(segment.knots, axis=0).T).max() <= 0.1601 * sketch.diagonal
    return tree


def part_at(tree, point):
    return min(tree.segments, key=lambda s: np.hypot(*(s.points.mean(0) - point))).part


def text(words):
    return cv2.putText(np.zeros((120, 60 * len(words)), np.uint8), words, (10, 90), 0, 2.5, 255, 5)


SPIRAL = arc(0, 0, 1, stop=360 * 40, count=4000) * np.linspace(1, 100, 4000)[:, None]
AWKWARD = {
    "level line": lambda: Sketch.from_strokes([[(0, 0), (10, 0)]]),
    "there and back": lambda: Sketch([Contour([(0, 0), (3, 9)], True)]),
    "cross": lambda: Sketch.from_strokes([[(0, 5), (10, 5)], [(5, 0), (5, 10)]]),
    "eight": lambda: Sketch.from_strokes([loop((0, 0), (9, 9), (9, 0), (0, 9))]),
    "letter": lambda: as_sketch(text("R")),
    "text": lambda: as_sketch(text("Sketch it, find it")),
    "gear": lambda: Sketch.from_strokes([gear(24), arc(150, 150, 20)]),
    "fine gear": lambda: Sketch.from_strokes([gear(400)]),
    "spiral": lambda: Sketch([Contour(SPIRAL, False)]),
    "many rings": lambda: Sketch.from_strokes([arc(9 * x, 9 * y, 4) for x in range(12) for y in range(12)]),
    "far specks": lambda: Sketch([Contour([(k, k), (k + 1e-7, k)], False) for k in (0, 1000)]),
    "grid": lambda: as_sketch((np.indices((400, 400)) % 20 < 2).any(0)[5:-5, 5:-5]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_shapes_decompose(name):
    assert checked(AWKWARD[name]()).segments


@given(st.lists(st.lists(st.tuples(*[st.integers(0, 30)] * 2), min_size=2, max_size=12), max_size=6))
def test_scribbles_decompose(strokes):
    assert checked(Sketch.from_strokes([*strokes, [(3, 3), (9, 7)]])).segments


def test_real_sketches_decompose(shared_data):
    paths = [*shared_data.glob("silhouettes/*"), *shared_data.glob("photos/*/[sf]*/*/*")]
    counts = [len(checked(as_sketch(path)).segments) for path in paths]
    assert len(counts) > 210
    assert 12 <= np.median(counts) <= 35


def test_a_box_has_its_four_sides():
    box = loop((3, 4), (103, 4), (103, 64), (3, 64))
    tree = checked(Sketch.from_strokes([box]))
    assert sorted(segment.points[0].tolist() for segment in tree.segments) == sorted(box[:-1].tolist())
    assert [part.joint for part in tree.parts] == [pytest.approx((53, 34), abs=0.5)]
    assert all(segment.outer for segment in tree.segments)


def test_a_circle_is_one_part_of_six_to_eight_arcs():
    tree = checked(Sketch.from_strokes([arc(0, 0, 50)]))
    assert len(tree.parts) == 1
    assert 6 <= len(tree.segments) <= 8


@pytest.mark.parametrize(
    ("on_limb", "base"),
    [((195, 88), (204, 140)), ((198, 240), (209, 200)), ((97, 240), (85, 200)), ((49, 170), (70, 140))],
    ids=["neck", "foreleg", "hind leg", "tail"],
)
def test_limbs_turn_where_they_leave_the_trunk(on_limb, base):
    tree = checked(Sketch.from_strokes([ANIMAL]))
    assert part_at(tree, (148, 200)) == 0
    limb = tree.parts[part_at(tree, on_limb)]
    assert limb.parent == 0
    assert limb.joint == pytest.approx(base, abs=20)


def test_a_handle_is_a_part_and_the_side_under_it_is_inner():
    tree = checked(Sketch.from_strokes(MUG))
    assert [segment.part for segment in tree.segments] == [segment.contour for segment in tree.segments]
    assert tree.parts[1].joint == pytest.approx((190, 150), abs=4)
    (inner,) = (segment for segment in tree.segments if not segment.outer)
    assert inner.points.mean(0) == pytest.approx((190, 150), abs=6)


def test_a_detached_leaf_is_a_part():
    tree = checked(Sketch.from_strokes([arc(0, 0, 50), arc(0, -75, 8, 18)]))
    assert {(segment.contour, segment.part) for segment in tree.segments} == {(0, 0), (1, 1)}
    assert tree.parts[1].joint == pytest.approx((0, -53.5), abs=2)


def test_the_body_closes_gaps_and_leaves_holes():
    def covers(tree, point):
        return (
            sum(cv2.pointPolygonTest(np.float32(polygon), point, False) > 0 for polygon in tree.body) % 2 == 1
        )

    tree = checked(Sketch.from_strokes([arc(0, 0, 50, start=25, stop=335), arc(0, 0, 15)]))
    assert [covers(tree, (x, 0)) for x in (0, 30, -30, 60)] == [False, True, True, False]
    assert not any(segment.outer for segment in tree.segments if segment.contour == 1)
    assert decompose(Sketch.from_strokes([[(0, 0), (9, 4)]])).body == ()


@given(st.floats(1e-3, 1e3), st.floats(-1e4, 1e4), st.integers(0, 15), st.booleans())
def test_position_scale_and_stroke_order_change_nothing(scale, shift, start, backwards):
    def summary(tree, undo):
        spans = [(s.part, s.outer, *undo(s.knots.mean(0))) for s in tree.segments]
        parts = [(part.parent, *undo(part.joint)) for part in tree.parts]
        return np.concatenate([np.ravel(sorted(np.round(spans, 3).tolist())), np.ravel(parts)])

    plain = [Contour(ANIMAL[:-1], True), Contour(arc(150, 160, 30, stop=180), False)]
    way = -1 if backwards else 1
    moved = [Contour(np.roll(c.points, start * c.closed, 0)[::way] * scale + shift, c.closed) for c in plain]
    expected = summary(decompose(Sketch(plain)), lambda point: point)
    found = summary(decompose(Sketch(moved[::way])), lambda point: (point - shift) / scale)
    assert found == pytest.approx(expected, abs=0.01)


def test_convexity_sets_how_readily_parts_are_cut():
    sketch = Sketch.from_strokes([ANIMAL])
    assert len(decompose(sketch, convexity=0).parts) < len(decompose(sketch).parts)
    with pytest.raises(OptionError, match="convexity"):
        decompose(sketch, convexity=80)


def test_a_tree_survives_pickling():
    tree = decompose(Sketch.from_strokes([BRACKET]))
    copy = pickle.loads(pickle.dumps(tree))
    assert copy.pairs == tree.pairs
    assert all(np.array_equal(a.knots, b.knots) for a, b in zip(copy.segments, tree.segments, strict=True))


def test_an_even_shaft_has_no_joint_along_it():
    hammer = loop((0, 0), (90, 0), (90, 40), (52, 40), (52, 200), (38, 200), (38, 40), (0, 40))
    _, shaft = checked(Sketch.from_strokes([hammer])).parts
    assert shaft.joint == pytest.approx((45, 40), abs=3)
