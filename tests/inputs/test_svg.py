import io

import cv2
import numpy as np
import pytest
import resvg_py
from PIL import Image

from sketchdet_native import InputError, LimitError
from sketchdet_native.io.vector import read_drawings, svg_document
from sketchdet_native.io.vector.svg import render_svg

NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
CURVE = '<path id="c" d="M20 20c30-20 40 30 60 10s20 40-10 40"/>'
OTHER = 'd="M10 150H190"'


def page(body):
    return f'<svg {NAMESPACES} width="200" height="200" viewBox="0 0 200 200">{body}</svg>'


def pen(body):
    return page(f'<g fill="none" stroke="black" stroke-width=".6">{body}</g>')


def assert_same_lines(drawing, svg, share=1):
    """The strokes lie on the lines and edges that an independent renderer paints, and cover them."""
    png = resvg_py.svg_to_bytes(svg_string=svg, zoom=4, dpi=96, background="white", skip_system_fonts=True)
    grey = np.asarray(Image.open(io.BytesIO(bytes(png))).convert("L"))
    painted = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 30
    read = np.zeros_like(grey)
    cv2.polylines(read, [np.int32(stroke * 4) for stroke in drawing.strokes], False, 1)
    for lines, other in ((painted, read > 0), (read > 0, painted)):
        assert np.quantile(cv2.distanceTransform(np.uint8(~other), cv2.DIST_L2, 3)[lines], share) < 6


LIKE_A_VIEWER = {
    "commands": pen(
        '<path d="M10,10h30v20l10-5 5.5.5Q90 10 90 50t30 30C1e2 1e2 80 120 60 90Zm5 100L30 190V150z"/>'
    ),
    "after-close": pen('<path d="M50 50h40v40zl-30 60"/>'),
    "arcs": pen('<path d="M60 60a40 20 30 1 0 30 30M100 150a5 5 0 0150 0M20 150a0 9 0 0 1 30 30"/>'),
    "shapes": pen(
        '<rect x="10" y="10" width="80" height="40" rx="60" ry="9"/><circle cx="150" cy="40" r="30"/>'
        '<ellipse cx="50" cy="100" rx="40" ry="15"/><polygon points="110,90 190,100 150,130"/>'
        '<polyline points="10 150 50 190 90 150"/><line x1="110" y1="150" x2="190" y2="190"/>'
    ),
    "transforms": pen(
        '<g transform="translate(60) rotate(30 20 20)">'
        f'<g transform="skewX(20),scale(1 -1.2)translate(0 -100)">'
        f"{CURVE}</g></g>"
        '<circle r="20" transform="matrix(1.5 .4 -.6 1 50 160)"/>'
    ),
    "origin": pen(f'<g transform="rotate(70)" transform-origin="center 40%">{CURVE}</g>'),
    "bare-points": pen('<path d="M10. 10. 90. 1.e2"/>'),
    "units": pen('<rect x="5mm" y="1cm" width="1in" height="30pt"/><circle cx="50%" cy="75%" r="10%"/>'),
    "use": pen(
        f'<defs>{CURVE}<g id="two"><use href="#c"/><use xlink:href="#c" y="50"/></g></defs>'
        '<use href="#two" x="30" transform="rotate(10)"/><use href="#absent"/>'
    ),
    "symbol": pen(
        f'<symbol id="s" viewBox="0 0 100 100">{CURVE}</symbol><use href="#s" x="9" width="180" height="90"/>'
    ),
    "nested": pen(
        f'<svg x="50" y="50" width="140" height="80" viewBox="0 0 100 100" preserveAspectRatio="none">'
        f"{CURVE}</svg>"
    ),
    "hidden": pen(
        f'{CURVE}<g style="display: none"><path display="inline" {OTHER}/></g><path opacity="0" {OTHER}/>'
        f'<g visibility="hidden"><path {OTHER}/><path visibility="visible" d="M9 99H99"/></g>'
        f'<path stroke="none" {OTHER}/><path stroke-width="0" {OTHER}/><path stroke="transparent" {OTHER}/>'
        f"<clipPath><path {OTHER}/></clipPath><mask><path {OTHER}/></mask><marker><path {OTHER}/></marker>"
    ),
    "style-sheet": pen(
        "<style>/* c */ @font-face {src: url(a.woff)} .off, g > .deep path {display:none}"
        "#c {display:inline}</style>"
        f'<g class="deep">{CURVE}<path {OTHER}/></g><path class="a off" {OTHER}/>'
    ),
    "switch": pen(f'<switch><foreignObject requiredExtensions="x"/>{CURVE}<path {OTHER}/></switch>'),
    "white-background": page(
        '<rect width="100%" height="100%" fill="#fff"/><circle cx="99" cy="99" r="50"/>'
    ),
    "dark-background": page('<path d="M0 0H200V200H0z"/><circle cx="99" cy="99" r="50" fill="white"/>'),
    "white-panel": page(
        '<rect x="9" y="9" width="180" height="180" fill="white"/><circle cx="99" cy="99" r="50"/>'
    ),
    "plate": page(
        '<rect x="9" y="9" width="180" height="180"/><circle cx="99" cy="99" r="50" fill="white"/>'
    ),
    "open-fill": page('<path d="M20 20L180 40L90 170"/>'),
    "union": page('<circle cx="80" cy="99" r="50"/><rect x="90" y="80" width="90" height="30"/>'),
    "non-zero": page('<path d="M20 20H120V120H20zM70 70H170V170H70z"/>'),
    "even-odd": page('<path fill-rule="evenodd" d="M20 20H120V120H20zM70 70H170V170H70z"/>'),
    "covered": pen(f'{CURVE}<circle cx="70" cy="45" r="25" fill="white"/>'),
    "seen-through": pen(f'{CURVE}<circle cx="70" cy="45" r="25" fill="white" fill-opacity=".2"/>'),
    "clipped-lines": pen(
        '<clipPath id="K"><circle cx="60" cy="50" r="30" fill="none"/>'
        '<rect x="80" y="40" width="60" height="120"/></clipPath><clipPath id="k"/>'
        f'<g clip-path="url(#K)" transform="rotate(5)">{CURVE}<path {OTHER}/></g>'
        '<path clip-path="url(#k)" d="M9 99H99"/><path clip-path="url(#absent)" d="M9 180H99"/>'
    ),
    "clipped-fill": page(
        '<clipPath id="k" transform="translate(20)">'
        '<path clip-rule="evenodd" d="M9 9H130V150H9zM60 70h30v30H60z"/>'
        '</clipPath><circle cx="99" cy="99" r="70" style="clip-path: url(\'#k\')"/>'
    ),
    "clipped-twice": page(
        '<defs><circle id="o" cx="99" cy="99" r="60"/></defs><clipPath id="a"><use href="#o"/></clipPath>'
        '<clipPath id="b" clip-path="url(#a)"><use href="#o" x="50"/></clipPath>'
        '<rect x="5" y="70" width="190" height="120" clip-path="url(#b)"/>'
    ),
    "clipped-to-its-box": page(
        '<clipPath id="k" clipPathUnits="objectBoundingBox"><circle cx=".5" cy=".5" r=".45"/></clipPath>'
        '<rect x="40" y="20" width="150" height="80" transform="rotate(20)" clip-path="url(#k)"/>'
    ),
    "clipped-to-its-moved-box": page(
        '<clipPath id="k" clipPathUnits="objectBoundingBox" transform="translate(30)">'
        '<circle cx=".5" cy=".5" r=".45"/></clipPath><path d="M40 20h120v80H40z" clip-path="url(#k)"/>'
    ),
    "clipped-copy": pen(
        f'<defs>{CURVE}</defs><clipPath id="k"><rect width="70" height="99"/></clipPath>'
        '<use href="#c" x="60" clip-path="url(#k)"/>'
    ),
    "framed": page(
        '<clipPath id="k"><rect width="200" height="200"/></clipPath><g clip-path="url(#k)">'
        '<rect x="-9" y="-9" width="300" height="300" fill="white"/>'
        '<circle cx="80" cy="99" r="50"/><rect x="90" y="80" width="90" height="30"/></g>'
    ),
    "masked": pen(
        '<mask id="m"><rect width="150" height="200" fill="white" stroke="none"/>'
        '<circle cx="70" cy="150" r="25" fill="black" stroke="none"/></mask>'
        f'<g mask="url(#m)">{CURVE}<path {OTHER}/></g>'
    ),
    "gradient": page(
        '<linearGradient id="g"><stop stop-color="red"/><stop offset="1" stop-color="blue"/></linearGradient>'
        '<circle cx="99" cy="99" r="20"/><path d="M40 40H160V160z M40 40V160H160z" fill="url(#g)"/>'
    ),
    "eraser": pen(f'{CURVE}<path {OTHER}/><path d="M60 140 99 160" stroke="white" stroke-width="30"/>'),
    "stroked-mask": page(
        f'<mask id="m" fill="none" stroke="white" stroke-width=".6">{CURVE}</mask>'
        '<rect width="200" height="200" mask="url(#m)"/>'
    ),
    "symbol-overflow": pen(
        f'<symbol id="s">{CURVE}</symbol><use href="#s" width="60" height="90"/>'
        f'<symbol id="t" overflow="visible">{CURVE}</symbol><use href="#t" y="99" width="60" height="90"/>'
    ),
    "language": pen(f'<switch><path systemLanguage="xx" {OTHER}/>{CURVE}</switch>'),
    "smooth-after-another-kind": pen('<path d="M10 90Q40 0 70 90S130 190 150 90T190 20"/>'),
    "em": pen(
        '<style>.a{font-size:200%}</style><g font-size="20"><circle class="a" cx="2em" cy="99" r="1em"/></g>'
    ),
    "auto-radius": pen('<rect x="9" y="9" width="150" height="99" rx="auto" ry="40"/>'),
    "foreign": pen(
        f'<g xmlns:e="urn:editor" e:display="none" e:transform="scale(2)">{CURVE}<e:path {OTHER}/></g>'
    ),
    "placed-by-a-style-sheet": pen(
        "<style>a{transform:scale(3)} .a{transform:translate(30,9);clip-path:url(#k)}"
        "g .b{stroke-width:0}</style>"
        f'<clipPath id="k"><rect width="70" height="99"/></clipPath><g class="a">{CURVE}</g>'
        f'<path class="b" {OTHER}/>'
    ),
    "masked-by-alpha": page(
        '<mask id="m" style="mask-type:alpha"><circle cx="70" cy="99" r="50"/></mask>'
        '<circle cx="120" cy="99" r="50" mask="url(#m)"/>'
    ),
}


@pytest.mark.parametrize("case", LIKE_A_VIEWER)
def test_strokes_are_what_a_viewer_shows(read_text, case):
    assert_same_lines(read_text(LIKE_A_VIEWER[case], ".SVG"), LIKE_A_VIEWER[case])


def generated(rng):
    """Shapes in groups, with paints, clip paths and masks. Any two of the colours differ clearly in grey."""
    colours = ["#000", "#444", "#888", "#fff", "#ccc"]

    def numbers(count, low=35, high=165):
        return rng.uniform(low, high, count).round(2)

    def outline():
        return rng.choice(
            [
                'circle cx="{}" cy="{}" r="{}"'.format(*numbers(2, 60, 140), *numbers(1, 10, 40)),
                'rect x="{}" y="{}" width="{}" height="{}" rx="{}"'.format(
                    *numbers(4, 30, 80), rng.choice([0, 9])
                ),
                'polygon points="{} {} {} {} {} {} {} {}"'.format(*numbers(8)),
                'path d="M{} {}C{} {} {} {} {} {}Q{} {} {} {}z"'.format(*numbers(12)),
            ]
        )

    def shape():
        fill, stroke = rng.choice(colours), "none"
        if rng.random() < 0.5:
            fill, stroke = rng.choice(["none", fill]), "#000"
        style = rng.choice(['fill="{}" stroke="{}"', 'style="fill:{};stroke:{}"']).format(fill, stroke)
        return f'<{outline()} {style} fill-rule="{rng.choice(["nonzero", "evenodd"])}"/>'

    def group(depth):
        effects = ['clip-path="url(#k)"', 'mask="url(#m)"', 'class="clipped"', 'display="none"', "", "", ""]
        body = "".join(group(depth - 1) if depth and rng.random() < 0.4 else shape() for _ in range(3))
        return f'<g {rng.choice(effects)} transform="rotate({rng.integers(-9, 9)} 100 100)">{body}</g>'

    return page(
        f'<style>.clipped {{clip-path: url(#k)}}</style><defs><g id="u">{shape()}</g></defs>'
        f'<clipPath id="k"><{outline()}/><{outline()}/></clipPath>'
        f'<mask id="m"><{outline()} fill="#fff"/><{outline()} fill="#000"/></mask>'
        '<g stroke-width=".8" stroke-linejoin="round">'
        f'<circle cx="99" cy="99" r="30"/>{group(1)}<use href="#u" x="9"/>{group(1)}</g>'
    )


@pytest.mark.parametrize("seed", range(10))
def test_generated_files_are_what_a_viewer_shows(read_text, seed):
    svg = generated(np.random.default_rng(seed))
    assert_same_lines(read_text(svg, ".svg"), svg, share=0.995)  # The rest is the tips of slivers.


def test_what_is_painted_over_leaves_no_stroke(read_text):
    house = '<path d="M20 80V45L50 15L80 45V80Z" stroke-width="3"/>'
    erased = '<path d="M5 5 40 12"/><path d="M3 4 42 13" stroke="#fff" stroke-width="9"/>'
    covered = '<path d="M99 99 140 120"/><circle cx="120" cy="110" r="20" fill="white" stroke-width="6"/>'
    assert len(read_text(pen(house + erased), ".svg").strokes) == 1
    assert len(read_text(pen(house + covered), ".svg").strokes) == 2


def test_dense_hatching_that_is_partly_covered_keeps_every_line(read_text):
    hatching = "".join(f'<path d="M0 {y / 3}H199"/>' for y in range(30, 60))
    drawing = read_text(pen(f'{hatching}<path d="M150 0h50v99h-50z" fill="white" stroke="none"/>'), ".svg")
    assert [stroke[:, 0].round(6).tolist() for stroke in drawing.strokes] == [[0, 150]] * 30


@pytest.mark.parametrize(
    "paint",
    [
        'stroke="white"',
        'stroke-width=".0001"',
        'stroke-dasharray="1 30"',
        'style="stroke:light-dark(rgb(0, 0, 9), rgb(255, 255, 255))"',
        'stroke="var(--ink)"',
        'stroke="none" style="STROKE: Red"',
        'stroke="rgb(0 0 0 / 50%)"',
        'style="filter:blur(90px)"',
    ],
)
def test_a_line_is_read_whole_whatever_its_paint(read_text, paint):
    dot = '<circle cx="9" cy="9" r="5" fill="white" stroke="none"/>'
    drawing = read_text(pen(f"{dot}<path {OTHER} {paint}/>"), ".svg")
    assert drawing.strokes[-1].tolist() == [[10, 150], [190, 150]]


@pytest.mark.parametrize(
    ("style", "count"), [("background:#123", 2), ("background-color:transparent", 1), ("background:none", 1)]
)
def test_white_shows_on_the_roots_background_colour(read_text, style, count):
    svg = f'<svg style="{style}"><path d="M0 0h9v9z" fill="white"/><path d="M20 0h9v9z"/></svg>'
    assert len(read_text(svg, ".svg").strokes) == count


def test_map_coordinates_that_are_too_large_to_paint_keep_their_outline(read_text):
    svg = '<svg><path d="M50000001 60000001h9v9z" transform="translate(-5e7 -6e7)"/></svg>'
    assert read_text(svg, ".svg").strokes[0].tolist() == [[1, 1], [10, 1], [10, 10], [1, 1]]


@pytest.mark.parametrize("encoding", ["Shift_JIS", "GB2312", "EUC-KR"])
def test_the_declared_encoding_is_used(read_text, encoding):
    svg = f'<?xml version="1.0" encoding="{encoding}"?>' + pen(f'<g id="耳">{CURVE}</g>')
    assert read_text(svg, ".svg", encoding).parts == ("耳",)


def test_the_renderer_is_given_no_name_of_a_file(read_text, tmp_path, monkeypatch):
    Image.new("L", (9, 9), 255).save(cover := tmp_path / "cover.png")
    image = f'<image href="{cover}" width="200" height="200"/>'
    given, draw = [], resvg_py.svg_to_bytes
    monkeypatch.setattr(
        svg_document.resvg_py, "svg_to_bytes", lambda svg, **o: given.append(svg) or draw(svg, **o)
    )
    body = (
        f'<circle cx="99" cy="99" r="9" filter="url(#f)"/><filter id="f"><feImage href="{cover}"/></filter>'
    )
    body += f'<pattern id="p">{image}</pattern><mask id="m">{image}</mask><marker>{image}</marker>{image}'
    assert len(read_text(page(body), ".svg").strokes) == 1
    assert given
    assert not any("cover.png" in svg for svg in given)


@pytest.mark.parametrize("ink", ["black", "white"])
def test_the_picture_shows_fills_and_widths_where_its_map_says(tmp_path, ink):
    body = f'<path d="M120 130h40v20h-40z" fill="{ink}"/>'
    body += f'<path d="M175 132h40v16h-40z" fill="none" stroke="{ink}" stroke-width="4"/>'
    (path := tmp_path / "symbol.svg").write_text(
        f'<svg width="9cm" height="9cm" viewBox="99 99 300 300">{body}</svg>'
    )
    grey, matrix = render_svg(path, 194)
    assert matrix[:, :2] == pytest.approx(2 * np.eye(2))
    darkness = 1 - grey / 255
    ring = 44 * 20 - 36 * 12
    assert darkness.sum() / 4 == pytest.approx(800 + ring, rel=0.002)
    centre = [np.average(axis, weights=darkness) for axis in np.indices(grey.shape)[::-1]]
    assert centre == pytest.approx(matrix @ ((800 * 140 + ring * 195) / (800 + ring), 140, 1), abs=0.05)


@pytest.mark.parametrize("radius", [1e-3, 1, 1e5])
def test_a_circle_is_closed_and_exact_at_any_size(read_text, radius):
    (stroke,) = read_text(f'<svg><circle r="{radius}"/></svg>', ".svg").strokes
    points = np.vstack((stroke, (stroke[1:] + stroke[:-1]) / 2))
    assert np.abs(np.hypot(*points.T) - radius).max() < 1.1e-4 * 2 * radius
    assert np.array_equal(stroke[0], stroke[-1])


def test_a_clipped_fill_is_one_closed_outline_cut_exactly(read_text):
    body = '<clipPath id="k"><path d="M0 0H99V99H0z"/></clipPath>'
    body += '<path d="M50 60H150V160H50z" clip-path="url(#k)"/>'
    (stroke,) = read_text(page(body), ".svg").strokes
    assert np.array_equal(stroke[0], stroke[-1])
    assert sorted(stroke[1:].round(6).tolist()) == [[50, 60], [50, 99], [99, 60], [99, 99]]


def smooth_path(ring):
    """Quadratic curves through the midpoints, as whiteboard programs write an outline."""
    pairs = zip(ring, (ring + np.roll(ring, -1)) / 2, strict=True)
    curves = " ".join(f"{a.real:.2f},{a.imag:.2f} {b.real:.2f},{b.imag:.2f}" for a, b in pairs)
    return f'<path d="M {ring[0].real:.2f},{ring[0].imag:.2f} Q {curves} Z"/>'


def test_a_pen_stroke_exported_as_a_fill_is_its_centre_line(read_text):
    turns = np.exp(1j * np.linspace(0, 5, 60))
    ribbon = np.r_[64 * turns, 56 * turns[::-1]] + (100 + 100j)
    (stroke,) = read_text(page(smooth_path(ribbon)), ".svg").strokes
    line = (stroke - 100) @ (1, 1j)
    assert np.abs(np.abs(line) - 60).max() < 1.5
    assert np.ptp(np.unwrap(np.angle(line))) == pytest.approx(5, abs=0.2)


def test_a_smooth_blob_keeps_its_outline(read_text):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    svg = page(smooth_path(80 * np.cos(angles) + 30j * np.sin(angles) + (100 + 100j)))
    assert_same_lines(read_text(svg, ".svg"), svg)


def test_a_clip_path_that_clips_itself_is_refused(read_text):
    shape = '<circle r="9" clip-path="url(#k)"/>'
    with pytest.raises(LimitError, match="contains itself"):
        read_text(page(f'<clipPath id="k">{shape}</clipPath>{shape}'), ".svg")


def test_coordinates_are_the_files_own(read_text):
    svg = '<svg width="8cm" height="4cm" viewBox="9 9 80 40"><path d="M11 12 20.5 30 40 12"/></svg>'
    assert read_text(svg, ".svg").strokes[0].tolist() == [[11, 12], [20.5, 30], [40, 12], [11, 12]]


def test_a_page_that_stretches_its_content_stretches_the_strokes(read_text):
    svg = '<svg width="20" height="60" viewBox="0 0 10 10" preserveAspectRatio="none"><circle r="2"/></svg>'
    assert np.ptp(read_text(svg, ".svg").strokes[0], axis=0) == pytest.approx([4, 12])


def test_scraps_beside_the_page_count_only_if_the_page_is_empty(read_text):
    scrap = '<path d="M300 0H400"/>'
    assert len(read_text(pen(CURVE + scrap), ".svg").strokes) == 1
    assert read_text(pen(scrap), ".svg").strokes[0].tolist() == [[300, 0], [400, 0]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_illustrators_entities_and_other_encodings(read_text, encoding):
    svg = (
        '<!DOCTYPE svg [<!ENTITY st0 "fill:none;stroke:#000">]><svg><path style="&st0;" d="M1 2 3 4"/></svg>'
    )
    assert read_text(svg, ".xml", encoding).strokes[0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("first", "second", "parts"),
    [
        ('id="eye"', 'id="left_x20_ear"', ("eye", "left ear")),
        ('id="g12" inkscape:label="eye"', 'id="a" data-name="ear"', ("eye", "ear")),
        ('id="eye"', 'id="eye_2"', ("eye", "eye")),
        (
            'id="g1" stroke="red"',
            'inkscape:label="Layer 2" style="stroke:rgb(0,0,255)"',
            ("#ff0000", "#0000ff"),
        ),
        ('id="g1"', 'id="Layer_1"', None),
    ],
)
def test_parts_come_from_names_or_else_colours(read_text, first, second, parts):
    assert read_text(pen(f"<g {first}>{CURVE}</g><g {second}><path {OTHER}/></g>"), ".svg").parts == parts


@pytest.mark.parametrize(
    ("svg", "cause"),
    [
        (page("<text>Hi</text>"), "only text"),
        (page('<image href="swan.png"/>'), "only an embedded picture"),
        (page('<rect width="200" height="200" fill="white"/>'), "no visible lines"),
        (pen(CURVE)[:-20], "cut off"),
        ("<html/>", "neither SVG nor InkML"),
        (pen('<path d="M0 0 9 9 L NaN 4"/>'), "path .* is invalid"),
        (pen('<path d="M0 0 9 9 L4"/>'), "path .* is invalid"),
        (pen('<path d="M0 0 1e999 9"/>'), "infinite"),
        (pen('<circle r="1" transform="matrix(1 0)"/>'), "transform .* is invalid"),
        (pen('<path d="M0 0a1e-320 1 0 0 0 9 9"/>'), "path .* is invalid"),
        (pen('<circle r="1,5"/>'), "no length"),
        (pen('<use href="other.svg#a"/>'), "another file"),
        ('<!DOCTYPE svg [<!ENTITY a SYSTEM "other.txt">]><svg>&a;</svg>', "another file"),
        ('<!DOCTYPE svg [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><svg>&b;</svg>', "other entities"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read_text, svg, cause):
    with pytest.raises(InputError, match=rf"drawing\.svg: .*{cause}"):
        read_text(svg, ".svg")


DOUBLING = "".join(f'<g id="n{i + 1}"><use href="#n{i}"/><use href="#n{i}"/></g>' for i in range(30))
PAST_A_LIMIT = {
    "nesting": page("<g>" * 200 + "</g>" * 200),
    "contains itself": page('<g id="a"><use href="#a"/></g>'),
    "elements": page(f'<defs><circle id="n0" r="9"/>{DOUBLING}</defs><use href="#n30"/>'),
    "entities expanded": f'<!DOCTYPE svg [<!ENTITY a "{"x" * 9000}">]><svg>{"&a;" * 9000}</svg>',
    "characters in the style": page(f"<style>{'a,' * 600_000}</style>"),
    "a path: .* numbers": pen(f'<path d="M0 0{"a9 9 0 111 1" * 28_000}"/>'),
    "applying the style": page(f"<style>x {'g ' * 20}{{fill:red}}</style>{'<g>' * 60}{'</g>' * 60}"),
    "painting": page(f'<path d="M0 0{"h190l-190 190v-190" * 100}"/>' * 100),
    "numbers and commands": pen(f'<path d="M0 0{"l1 1z" * 20_000}"/>'),
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_small_files_that_describe_too_much_are_refused(read_text, cause):
    with pytest.raises(LimitError, match=cause):
        read_text(PAST_A_LIMIT[cause], ".svg")


@pytest.mark.parametrize("name", ["illustrator_code", "vpype_layers"])
def test_real_files_are_what_a_viewer_shows(shared_data, name):
    path = shared_data / "formats" / "svg" / f"{name}.svg"
    assert_same_lines(read_drawings(path)[0], path.read_text())


def test_neither_the_reader_nor_its_reference_depends_on_the_installed_fonts(read_text, monkeypatch):
    calls, draw = [], resvg_py.svg_to_bytes
    monkeypatch.setattr(resvg_py, "svg_to_bytes", lambda *svg, **o: calls.append(o) or draw(*svg, **o))
    svg = pen(
        '<circle cx="99" cy="99" r="60"/><text y="30" font-family="DejaVu Sans" font-size="30">Hi</text>'
    )
    assert_same_lines(read_text(svg, ".svg"), svg)
    assert {options.get("skip_system_fonts") for options in calls} == {True}


def test_real_whiteboard_strokes_are_single_lines_on_the_ink(shared_data):
    path = shared_data / "formats" / "svg" / "excalidraw_small.svg"
    *lines, dot = read_drawings(path)[0].strokes
    png = resvg_py.svg_to_bytes(
        svg_string=path.read_text(), zoom=4, background="white", skip_system_fonts=True
    )
    ink = np.asarray(Image.open(io.BytesIO(bytes(png))).convert("L")) < 128
    depth = cv2.distanceTransform(np.uint8(ink), cv2.DIST_L2, 3)
    assert len(lines) == 4
    assert np.array_equal(dot[0], dot[-1])
    for line in lines:
        x, y = np.int32(line * 4).T
        assert depth[y, x].min() > 6  # The pen is about 6 units wide, or 24 of these pixels.


def test_a_broad_stroke_in_a_mask_adds_no_line_to_those_that_it_shows(tmp_path):
    band = '<path d="M100 0V200" stroke="white" stroke-width="60"/>'
    mask = f'<mask id="m" maskUnits="userSpaceOnUse">{band}</mask>'
    (tmp_path / "a.svg").write_text(pen(f'{mask}<circle cx="100" cy="100" r="60" mask="url(#m)"/>'))
    (drawing,) = read_drawings(tmp_path / "a.svg")
    assert len(drawing.strokes) == 2
    assert np.hypot(*(np.concatenate(drawing.strokes) - 100).T) == pytest.approx(60, abs=0.1)


def test_the_font_shorthand_sets_the_size_of_an_em(tmp_path):
    (tmp_path / "a.svg").write_text(pen('<line style="font: bold 20px/1.2 Arial" x1="1em" x2="3em" y2="9"/>'))
    assert read_drawings(tmp_path / "a.svg")[0].strokes[0].tolist() == [[20, 0], [60, 9]]
