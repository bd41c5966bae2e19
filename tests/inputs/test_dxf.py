import ezdxf
import numpy as np
import pytest
from scipy.spatial import KDTree

from sketchdet_native import InputError, LimitError
from sketchdet_native.io.vector import dxf, read_drawings


@pytest.fixture
def document():
    return ezdxf.new()


@pytest.fixture
def read(document, tmp_path):
    """Save the document and give its strokes, with y up again."""

    def read(**options):
        document.saveas(tmp_path / "part.DXF", **options)
        return [stroke * (1, -1) for stroke in read_drawings(tmp_path / "part.DXF")[0].strokes]

    return read


@pytest.mark.parametrize("form", ["asc", "bin"])
def test_y_runs_down(document, read, form):
    document.modelspace().add_line((1, 2), (3, 7))
    assert read(fmt=form)[0].tolist() == [[1, 2], [3, 7]]


def test_circles_and_bulges_are_exact(document, read):
    document.modelspace().add_circle((0, 0), 5)
    document.modelspace().add_lwpolyline([(-5, 0, 1), (5, 0, 0)], "xyb")
    circle, bulge = read()
    for stroke in (circle, bulge):
        points = np.vstack((stroke, (stroke[1:] + stroke[:-1]) / 2))
        assert np.abs(np.hypot(*points.T) - 5).max() < 1.2e-3
    assert np.array_equal(circle[0], circle[-1])
    assert bulge[:, 1].min() == pytest.approx(-5)


def test_a_rational_spline_follows_its_conic(document, read):
    document.modelspace().add_rational_spline([(1, 0), (1, 1), (0, 1)], [1, 0.5**0.5, 1], degree=2)
    assert np.hypot(*read()[0].T) == pytest.approx(1, abs=2e-4)


def test_a_spline_passes_through_its_fit_points(document, read):
    points = [(0, 0), (10, 20), (30, 10), (40, 40)]
    document.modelspace().add_spline(points)
    assert KDTree(read()[0]).query(points)[0].max() < 1e-6


def test_nested_blocks_are_scaled_turned_and_repeated(document, read):
    document.blocks.new("INNER", base_point=(1, 0)).add_line((1, 0), (2, 0))
    document.blocks.new("OUTER").add_blockref("INNER", (0, 1), {"rotation": 45})
    document.modelspace().add_blockref("OUTER", (10, 0), {"xscale": -2}).grid((1, 2), (0, 5))
    line = np.array([[10, 1], [10 - 2**0.5, 1 + 0.5**0.5]])
    assert np.array(read()) == pytest.approx(np.array([line, line + np.array([5, 0])]))


def test_an_arc_seen_from_below_is_mirrored(document, read):
    document.modelspace().add_arc((4, 0), 1, 0, 90, dxfattribs={"extrusion": (0, 0, -1)})
    assert read()[0][[0, -1]] == pytest.approx(np.array([[-5, 0], [-4, 1]]))


def test_separate_lines_are_joined_in_any_order_and_direction(document, read):
    for start, end in [
        ((0, 0), (4, 0)),
        ((0, 3), (4, 3)),
        ((0, 3), (0, 0)),
        ((4, 3), (4, 0)),
        ((9, 0), (9, 9)),
    ]:
        document.modelspace().add_line(start, end)
    assert [stroke.tolist() for stroke in read()] == [
        [[9, 0], [9, 9]],
        [[0, 0], [4, 0], [4, 3], [0, 3], [0, 0]],
    ]


def test_hidden_layers_and_annotations_are_left_out(document, read):
    document.layers.add("Off").off()
    document.layers.add("Frozen").freeze()
    document.blocks.new("B").add_circle((0, 0), 1)
    space = document.modelspace()
    space.add_line((0, 0), (1, 1))
    space.add_circle((0, 0), 1, {"layer": "OFF"})
    space.add_circle((0, 0), 1, {"invisible": 1})
    space.add_blockref("B", (0, 0), {"layer": "Frozen"})
    space.add_blockref("B", (0, 0), {"layer": "Off"})
    space.add_text("A")
    space.add_linear_dim((0, 2), (0, 0), (1, 0)).render()
    space.add_hatch().paths.add_polyline_path([(0, 0), (1, 0), (1, 1)])
    assert [stroke.tolist() for stroke in read()] == [[[0, 0], [1, 1]]]


def test_a_hatch_alone_gives_its_boundary(document, read):
    document.modelspace().add_hatch().paths.add_polyline_path([(0, 0), (1, 0), (1, 1)])
    assert read()[0].tolist() == [[0, 0], [1, 0], [1, 1], [0, 0]]


def test_text_alone_is_no_drawing(document, read):
    document.modelspace().add_text("A")
    with pytest.raises(InputError, match="no visible lines"):
        read()


def test_a_block_in_another_file_is_not_followed(document, read):
    document.add_xref_def("other.dxf", "X")
    document.modelspace().add_blockref("X", (0, 0))
    with pytest.raises(InputError, match="another file"):
        read()


def test_a_block_that_contains_itself_is_refused(document, read):
    document.blocks.new("B").add_blockref("B", (1, 0))
    document.modelspace().add_blockref("B", (0, 0))
    with pytest.raises(LimitError, match="contains itself"):
        read()


def test_a_huge_array_of_blocks_is_refused(document, read):
    document.blocks.new("B").add_circle((0, 0), 1)
    document.modelspace().add_blockref("B", (0, 0)).grid((30_000, 30_000), (1, 1))
    with pytest.raises(LimitError, match="elements"):
        read()


def test_spaces_at_the_ends_of_lines_change_nothing(document, read, read_text, tmp_path):
    document.modelspace().add_circle((3, 4), 2)
    (clean,) = read()
    padded = (tmp_path / "part.DXF").read_text().replace("\n", " \t\n")
    assert np.array_equal(read_text(padded, ".dxf").strokes[0] * (1, -1), clean)


def test_too_many_vertices_are_refused_before_parsing(read_text):
    with pytest.raises(LimitError, match="elements"):
        read_text("  0\nLWPOLYLINE\n" + " 10\n1.5\n 20\n2.5\n" * 200_001, ".dxf")


def test_cut_off_and_foreign_files_are_refused(document, read, read_text, tmp_path):
    for x in range(3):
        document.modelspace().add_circle((x, 0), 1)
    read()
    text = (tmp_path / "part.DXF").read_text()
    for damaged in (text[: text.rindex("  0\nCIRCLE")], "AC1032 is how a DWG file starts"):
        with pytest.raises(InputError, match="not a DXF file, or cut off"):
            read_text(damaged, ".dxf")


def test_without_the_extra_the_message_names_it(read, monkeypatch):
    monkeypatch.setattr(dxf, "HAS_EZDXF", False)
    with pytest.raises(InputError, match=r"sketchdet-native\[dxf\]"):
        read()
