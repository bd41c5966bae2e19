import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchdet_native import InputError
from sketchdet_native.io.vector import read_drawings
from sketchdet_native.io.vector.inkml import read_arrows

Y_FIRST = (
    '<traceFormat><channel name="T"/><channel name="Y" orientation="-ve"/><channel name="X"/></traceFormat>'
)


@pytest.fixture
def strokes(read_text):
    def strokes(body):
        ink = f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'
        return [stroke.tolist() for stroke in read_text(ink, ".xml").strokes]

    return strokes


@given(st.lists(st.tuples(st.integers(-9999, 9999), st.integers(-9999, 9999)), min_size=3))
def test_offices_difference_coding_is_undone(tmp_path_factory, points):
    first, second = np.diff(points, axis=0), np.diff(points, 2, axis=0)
    coded = ["{} {}".format(*points[0]), "'{}'{}".format(*first[0]), '"{}"{}'.format(*second[0])]
    coded += [f"{x} {y}".replace(" -", "-") for x, y in second[1:]]
    path = tmp_path_factory.getbasetemp() / "office.inkml"
    path.write_text(
        f'<i:ink xmlns:i="http://www.w3.org/2003/InkML"><i:trace>{",".join(coded)}</i:trace></i:ink>'
    )
    assert np.array_equal(read_drawings(path)[0].strokes[0], points)


def test_wildcards_hexadecimals_and_a_return_to_plain_values(strokes):
    assert strokes("<trace>#A 1.5 T, * 2 F, '1'2, * *, !0 *,</trace>") == [
        [[10, 1.5], [10, 2], [11, 4], [12, 6], [0, 8]]
    ]


@pytest.mark.parametrize(
    "body",
    [
        f"{Y_FIRST}<trace>0 1 2</trace>",
        f"<context><inkSource>{Y_FIRST}</inkSource></context><traceGroup><trace>0 1 2</trace></traceGroup>",
        f'<definitions><context xml:id="a">{Y_FIRST}</context>'
        '<context xml:id="b" contextRef="#a"/></definitions><trace contextRef="#b">0 1 2</trace>',
    ],
)
def test_channels_follow_the_context(strokes, body):
    assert strokes(body) == [[[2, -1]]]


def test_each_trace_on_the_page_is_read_once(strokes):
    body = (
        '<definitions><trace xml:id="d">5 5</trace><trace>6 6</trace></definitions><trace id="0">1 1</trace>'
        '<trace type="penUp">2 2</trace><trace/>'
        '<traceGroup><traceView traceDataRef="0"/><traceView traceDataRef="#d"/></traceGroup>'
    )
    assert strokes(body) == [[[1, 1]], [[5, 5]]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "no pen strokes"),
        ("<trace>1 2, 3</trace>", "'3' in place of a point"),
        ("<trace>1 2, NaN 4 5</trace>", "in place of a point"),
        ('<trace contextRef="other.xml#c">1 2</trace>', "not defined in the file"),
        ('<context xml:id="a" contextRef="#a"/>', "refers to itself"),
        ('<traceFormat><channel name="T"/></traceFormat>', "no X and Y"),
        ('<context><canvasTransform><mapping type="affine"/></canvasTransform></context>', "not supported"),
    ],
)
def test_bad_files_are_refused_with_the_cause(strokes, body, cause):
    with pytest.raises(InputError, match=rf"drawing\.xml: .*{cause}"):
        strokes(body)


def test_a_word_has_the_size_that_office_recorded_for_it(shared_data):
    (drawing,) = read_drawings(shared_data / "formats" / "inkml" / "inkmljs_ink1.xml")
    assert np.ptp(np.concatenate(drawing.strokes[:2]), axis=0) == pytest.approx([3611, 1803], rel=0.01)


@pytest.mark.parametrize(
    "reset",
    [
        '<trace contextRef="#DefaultContext">1 2 3</trace>',
        '<context contextRef="#DefaultContext"/><trace>1 2 3</trace>',
        '<context traceFormatRef="#DefaultTraceFormat"/><trace>1 2 3</trace>',
        '<definitions><context xml:id="plain"/></definitions><trace contextRef="#plain">1 2 3</trace>',
    ],
)
def test_the_default_context_puts_x_first_again(strokes, reset):
    assert strokes(f"<context>{Y_FIRST}</context><trace>0 1 2</trace>{reset}") == [[[2, -1]], [[1, 2]]]


@pytest.mark.parametrize(("written", "category"), [('"2b"', "2b"), (" 'a b' ", "a b"), ("''", "''")])
def test_a_category_loses_the_quotes_around_it(read_text, written, category):
    ink = f'<ink><annotation type="truth">{written}</annotation><trace>1 2</trace></ink>'
    assert read_text(ink, ".inkml").category == category


def test_labelled_groups_are_objects_and_arrows_name_their_nodes(read_text, tmp_path):
    def group(label, link, ink):
        truth = f'<annotation type="truth">{label}</annotation>'
        return f'<traceGroup>{truth}{ink}<annotationXML href="{link}"/></traceGroup>'

    symbols = (
        group("arrow", "a", '<traceView traceDataRef="2"/><traceView traceDataRef="#0"/>')
        + group("box", "b", "<trace>3 3</trace>")
        + group("pill", "p", '<traceView traceDataRef="1"/>')
    )
    drawing = read_text(
        '<ink><annotationXML><flowchart><arrow xml:id="a" source="p" target="b"/></flowchart></annotationXML>'
        '<trace id="0">0 0</trace><trace/><trace id="1">1 1</trace><trace id="2">2 2</trace>'
        f"{group('page', '', symbols)}</ink>",
        ".inkml",
    )
    assert drawing.objects == (("arrow", (0, 2)), ("box", (3,)), ("pill", (1,)))
    assert read_arrows(tmp_path / "drawing.inkml") == {0: (2, 1)}
