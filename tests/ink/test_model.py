from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchdet_native.errors import InputError, LimitError, OptionError
from sketchdet_native.ink import InkModel, InkSettings
from sketchdet_native.io import storage
from sketchdet_native.io.pen_drawing import Drawing


def page_of_carts(cart, count, seed=1):
    rng = np.random.default_rng(seed)
    drawings = [cart(rng, rng.uniform(0.4, 1.6), (300 * (n % 20), 250 * (n // 20))) for n in range(count)]
    return [stroke for drawing in drawings for stroke in drawing.strokes]


def names(found):
    return [span.name for span in found.parts]


@pytest.mark.parametrize(
    "settings", [InkSettings(), InkSettings.PAPER, InkSettings(rescore=False)], ids=["full", "paper", "trees"]
)
def test_every_setting_names_parts_and_finds_each_object(carts, cart, settings):
    model = InkModel.train(carts, settings=settings)
    unseen = cart(np.random.default_rng(9))
    assert model.label(unseen) == list(unseen.parts)
    strays = [np.array([[0, 400], [80, 470]]), np.array([[500, 380], [520, 450], [430, 440]])]
    found = model.detect(Drawing(page_of_carts(cart, 3) + strays))
    assert sorted(thing.strokes for thing in found) == [(0, 1, 2, 3), (4, 5, 6, 7), (8, 9, 10, 11)]
    assert all(names(thing) == list(unseen.parts) and thing.category == "cart" for thing in found)


def test_a_page_full_of_objects_yields_them_all(cart_model, cart):
    found = cart_model.detect(Drawing(page_of_carts(cart, 200)))
    assert sorted(thing.strokes for thing in found) == [tuple(range(n, n + 4)) for n in range(0, 800, 4)]


def test_the_box_holds_the_objects_strokes(cart_model, cart):
    drawing = cart(np.random.default_rng(2), 3.0, (-700, 40))
    (found,) = cart_model.detect(drawing)
    points = np.concatenate(drawing.strokes)
    assert found.box == (*points.min(0), *points.max(0))


def test_a_part_may_be_missing_or_drawn_in_several_strokes(cart_model, cart):
    box, left, right, handle = cart(np.random.default_rng(3)).strokes
    assert cart_model.label(Drawing([box, left, right])) == ["box", "left wheel", "right wheel"]
    (found,) = cart_model.detect(Drawing([box[:3], box[2:], left, right, handle]))
    assert names(found) == ["box", "box", "left wheel", "right wheel", "handle"]


@pytest.mark.parametrize("backwards", [False, True])
def test_a_stroke_that_draws_two_parts_is_cut_at_the_corner(cart_model, cart, backwards):
    box, left, right, handle = cart(np.random.default_rng(4)).strokes
    joined = np.concatenate([box, np.linspace(*handle, 4)[1:]])
    drawing = Drawing([joined[::-1] if backwards else joined, left, right])
    (found,) = cart_model.detect(drawing)
    first, second = found.parts[:2]
    assert [first.name, second.name] == (["handle", "box"] if backwards else ["box", "handle"])
    assert (first.start, first.end, second.end) == (0, second.start, 8)
    assert first.end in ((3, 4) if backwards else (4, 5))
    assert cart_model.label(drawing)[0] == "box"


@given(st.integers(0, 2**31), st.floats(-6, 6))
def test_order_direction_position_and_scale_change_nothing(cart_model, cart, seed, exponent):
    rng = np.random.default_rng(seed)
    strokes = page_of_carts(cart, 2, seed) + list(
        rng.uniform(0, 400, (25, 1, 2)) + rng.normal(0, 30, (25, 3, 2))
    )
    strokes = [np.rint(stroke) for stroke in strokes]
    order, scale, shift = rng.permutation(len(strokes)), 10**exponent, rng.uniform(-5000, 5000, 2)
    changed = Drawing([(strokes[i][:: rng.choice([-1, 1])] + shift) * scale for i in order])

    def summary(drawing, index):
        found = cart_model.detect(drawing, min_score=0)
        spans = [sorted((index[s.stroke], s.end - s.start, s.name) for s in thing.parts) for thing in found]
        return spans, pytest.approx([thing.score for thing in found], abs=1e-4)

    spans, scores = summary(Drawing(strokes), range(len(strokes)))
    assert [thing.score for thing in cart_model.detect(changed, min_score=0)] == scores
    assert summary(changed, order)[0] == spans
    assert cart_model.label(changed) == np.array(cart_model.label(Drawing(strokes)))[order].tolist()


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=6), max_size=30)
)
def test_any_ink_gives_disjoint_objects_that_min_score_only_filters(cart_model, strokes):
    drawing = Drawing(strokes)
    found = cart_model.detect(drawing, min_score=0)
    points = [
        (span.stroke, k) for thing in found for span in thing.parts for k in range(span.start, span.end)
    ]
    assert sorted(points) == sorted(
        (i, k) for thing in found for i in thing.strokes for k in range(len(strokes[i]))
    )
    assert len(set(points)) == len(points)
    assert [thing.score for thing in found] == sorted((thing.score for thing in found), reverse=True)
    assert all(0 <= thing.score <= 1 for thing in found)
    assert cart_model.detect(drawing, min_score=0.2) == [thing for thing in found if thing.score >= 0.2]
    assert len(cart_model.label(drawing)) == len(strokes)


@pytest.mark.parametrize("settings", [InkSettings(), InkSettings.PAPER])
def test_nothing_is_found_in_an_empty_drawing_or_a_dot(carts, settings):
    model = InkModel.train(carts[:3], settings=settings)
    assert model.detect(Drawing([])) == model.label(Drawing([])) == []
    assert model.detect(Drawing([[[3, 4]]])) == model.detect(Drawing([[[3, 4]] * 5] * 40)) == []
    assert model.label(Drawing([[[3, 4]]]))[0] in model.parts


@pytest.mark.usefixtures("brief_training")
def test_drawings_of_dots_alone_can_be_learned():
    model = InkModel.train([Drawing([[[0, 0]], [[0, 9 + n]]], parts=["top", "bottom"]) for n in range(3)])
    assert model.label(Drawing([[[5, 70]], [[5, 2]]])) == ["bottom", "top"]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (None, "needs at least 3, and there are 2"),
        (Drawing([]), "drawing 2: has no strokes"),
        (Drawing([[[0, 0]]]), "drawing 2: has no part names"),
        (Drawing([[[0, 0]], [[1, 1]]], parts=["box", " "]), "drawing 2: stroke 1 has no part name"),
        (Drawing([[[0, 0]]], parts=["box"], category="van"), "several categories"),
        ([[[0, 0]]], r"drawings\[2\]: must be a Drawing"),
    ],
)
def test_training_says_what_is_wrong_with_its_drawings(carts, last, message):
    with pytest.raises(InputError, match=message):
        InkModel.train(carts[:2] + ([] if last is None else [last]))


def test_wrong_options_are_refused(carts, cart_model):
    with pytest.raises(OptionError, match="effort"):
        InkModel.train(carts, effort="best")
    with pytest.raises(OptionError, match="min_score"):
        cart_model.detect(carts[0], min_score=float("nan"))
    with pytest.raises(OptionError, match="there are body, face, flower, house, spg/airplane"):
        InkModel.builtin("../face")
    with pytest.raises(LimitError, match="100 part names"):
        InkModel.train([Drawing([[[0, 0]]], parts=[str(n)]) for n in range(101)])


def test_training_repeats_exactly_and_saving_loses_nothing(carts, cart_model, tmp_path):
    cart_model.save(tmp_path / "first")
    InkModel.train(carts).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert InkModel.load(tmp_path / "first").detect(carts[0]) == cart_model.detect(carts[0])


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_format_still_opens(cart, version):
    drawing = cart(np.random.default_rng(6))
    (found,) = InkModel.load(Path(__file__).with_name(f"cart.v{version}.inkmodel")).detect(drawing)
    assert names(found) == list(drawing.parts)


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("layouts.parent", lambda array: array + 3),
        ("layouts.part", lambda array: array + 9),
        ("layouts.mean", lambda array: array[:, :2]),
        ("layouts.weight", lambda array: array * np.nan),
        ("judge.shared", lambda array: array[:, :5]),
    ],
)
def test_a_damaged_model_is_refused_by_name(cart_model, tmp_path, key, damage):
    path = tmp_path / "cart.inkmodel"
    cart_model.save(path)
    version, meta, arrays = storage.load(path, "ink model", 99)
    storage.save(path, "ink model", version, meta, {**arrays, key: damage(arrays[key])})
    with pytest.raises(InputError, match=r"cart\.inkmodel: not a saved ink model"):
        InkModel.load(path)


def test_a_stored_setting_out_of_range_names_the_file(cart_model, tmp_path):
    path = tmp_path / "cart.inkmodel"
    cart_model.save(path)
    version, meta, arrays = storage.load(path, "ink model", 99)
    storage.save(path, "ink model", version, meta | {"settings": {"layouts": 99}}, arrays)
    with pytest.raises(InputError, match=r"cart\.inkmodel: layouts"):
        InkModel.load(path)
