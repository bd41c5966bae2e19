import ezdxf
import numpy as np
import pytest
from ezdxf.xclip import XClip
from scipy.interpolate import BSpline, CubicSpline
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


def distances(points, line):
    """From each point to the nearest segment of a polyline."""
    points, line = points @ (1, 1j), line @ (1, 1j)
    start, step = line[:-1], np.diff(line)
    share = ((points[:, None] - start) * step.conj()).real / (abs(step) ** 2 + 1e-300)
    return abs(start + share.clip(0, 1) * step - points[:, None]).min(axis=1)


def assert_follows(stroke, exact):
    """Neither strays from the other by more than 3e-4 of the curve's size."""
    size = np.hypot(*np.ptp(exact, axis=0))
    assert distances(exact[::5], stroke).max() < 3e-4 * size
    assert distances(stroke[:: 1 + len(stroke) // 100], exact).max() < 3e-4 * size


@pytest.mark.parametrize("seed", range(24))
def test_any_spline_follows_its_exact_evaluation(document, read, seed):
    """Weighted or not, clamped or not, with uneven and repeated knots."""
    rng = np.random.default_rng(seed)
    degree = rng.integers(1, 6)
    controls = rng.normal(size=(degree + rng.integers(2, 7), 2)) * 10.0 ** rng.integers(-2, 4)
    weights = rng.uniform(0.2, 5, len(controls)) if seed % 3 else np.ones(len(controls))
    steps = 10 ** rng.uniform(-2, 2, len(controls) + degree + 1)
    steps[degree + 2] *= degree == 1 or rng.integers(2)
    if seed % 2:
        steps[1 : degree + 1] = steps[-degree:] = 0
    knots = np.cumsum(steps)
    document.modelspace().add_rational_spline(controls.tolist(), weights, int(degree), knots)
    spans = np.unique(knots[degree:-degree])
    times = np.linspace(spans[:-1], spans[1:], 600).T.ravel()
    exact = BSpline(knots, np.c_[controls, np.ones(len(controls))] * weights[:, None], degree)(times - 1e-12)
    assert_follows(*read(), exact[:, :2] / exact[:, 2:])


@pytest.mark.parametrize("seed", range(6))
def test_a_closed_fit_point_spline_is_the_periodic_one(document, read, seed):
    points = np.random.default_rng(seed).uniform(0, 100, (3 + seed, 2))
    ring = np.vstack((points, points[:1]))
    document.modelspace().add_spline((ring if seed % 2 else points).tolist()).closed = True
    chords = np.r_[0, np.cumsum(np.hypot(*np.diff(ring, axis=0).T))]
    (stroke,) = read()
    assert_follows(stroke, CubicSpline(chords, ring, bc_type="periodic")(np.linspace(0, chords[-1], 3000)))
    assert np.array_equal(stroke[0], stroke[-1])


@pytest.mark.parametrize("seed", range(10))
def test_an_ellipse_in_a_tilted_block_is_projected_last(document, read, seed):
    rng = np.random.default_rng(seed)
    centre, major, normal, place = rng.normal(size=(4, 3))
    own_normal = np.cross(major, rng.normal(size=3))
    minor = 0.4 * np.cross(own_normal / np.linalg.norm(own_normal), major)
    start, end = np.sort(rng.uniform(0, 2 * np.pi, 2))
    document.blocks.new("B").add_ellipse(centre, major, 0.4, start, end, {"extrusion": own_normal})
    document.modelspace().add_blockref("B", place, {"extrusion": normal, "zscale": 2})
    x_axis = np.cross((0, 0, 1), normal)  # The format's arbitrary axis algorithm.
    axes = np.array([axis / np.linalg.norm(axis) for axis in (x_axis, np.cross(normal, x_axis), normal)])
    angles = np.linspace(start, end, 2000)[:, None]
    exact = ((centre + major * np.cos(angles) + minor * np.sin(angles)) * (1, 1, 2) + place) @ axes
    assert_follows(*read(), exact[:, :2])


def test_a_spline_fit_polyline_is_not_drawn_through_its_frame(document, read):
    polyline = document.modelspace().add_polyline2d([], dxfattribs={"flags": 4})
    polyline.append_vertices([(0, 0), (5, 9), (10, 0)], {"flags": 16})
    polyline.append_vertices([(0, 0), (5, 4), (10, 0)], {"flags": 8})
    assert read()[0].tolist() == [[0, 0], [5, 4], [10, 0]]


def test_a_multiline_gives_each_of_its_lines(document, read):
    document.modelspace().add_mline(
        [(0, 0), (9, 0), (9, 9)], dxfattribs={"scale_factor": 2, "justification": 1}
    )
    assert sorted(np.round(read(), 9).tolist()) == [[[0, -1], [10, -1], [10, 9]], [[0, 1], [8, 1], [8, 9]]]


@pytest.mark.parametrize(
    ("state", "ends"), [("on", [[12, 14]]), ("off", [[10, 18]]), ("inverted", [[10, 12], [14, 18]])]
)
def test_a_clipped_block_is_cut_at_its_boundary(document, read, state, ends):
    document.blocks.new("B").add_line((0, 0), (4, 0))
    clip = XClip(document.modelspace().add_blockref("B", (10, 0), {"xscale": 2}))
    clip.set_block_clipping_path([(1, -1), (2, 1)])
    if state == "off":
        clip.disable_clipping()
    if state == "inverted":
        clip.invert_clipping_path(ignore_acad_compatibility=True)
    assert [stroke[[0, -1], 0].round(9).tolist() for stroke in read()] == ends


def test_entities_without_subclass_markers_are_read(read_text):
    """As OpenJSCAD writes them."""
    tags = "0 SECTION 2 ENTITIES 0 LWPOLYLINE 8 0 90 3 70 1 10 0 20 0 10 100 20 0 10 0 20 -2"
    tags += " 0 LWPOLYLINE 8 Defpoints 90 2 10 5 20 5 10 6 20 6 0 ENDSEC 0 EOF"
    (stroke,) = read_text(tags.replace(" ", "\n"), ".dxf").strokes
    assert stroke.tolist() == [[0, 0], [100, 0], [0, 2], [0, 0]]


@pytest.mark.parametrize("form", ["asc", "bin"])
@pytest.mark.parametrize(("code", "millimetres"), [(0, None), (1, 25.4), (4, 1), (6, 1000), (10, 914.4)])
def test_the_unit_comes_from_the_header(document, tmp_path, form, code, millimetres):
    document.units = code
    document.saveas(tmp_path / "part.dxf", fmt=form)
    assert dxf.millimetres_per_unit(tmp_path / "part.dxf") == millimetres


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
    with pytest.raises(InputError, match=r"\.\[dxf\]"):
        read()
