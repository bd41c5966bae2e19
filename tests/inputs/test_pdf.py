"""PDF files that are written here object by object, so that each holds one feature."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image

from sketchdet_native.io.photo import read_photo

pytest.importorskip("pypdfium2", reason="needs the pdf extra")

# Noise, in which a shift by a part of a pixel changes every value.
SCAN = np.random.default_rng(0).integers(0, 256, (487, 641), np.uint8)
OCR_TEXT = "BT 3 Tr /F 90 Tf 0 9 Td (a long line) Tj ET"
STAMP = "1 0 0 rg 0 0 9 9 re f"


def stream(head, body):
    return b"<<%b/Length %d>>\nstream\n%b\nendstream" % (head.encode(), len(body), body)


def picture(pixels):
    head = "/Subtype/Image/Width {1}/Height {0}/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/FlateDecode"
    return stream(head.format(*pixels.shape), zlib.compress(pixels.tobytes()))


def pdf(size, content, *more, page="", catalogue=""):
    """The objects in `more` are numbered from 5, and the content calls the first two A and B."""
    resources = "/XObject<</A 5 0 R/B 6 0 R>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    box = f"/MediaBox[0 0 {size[0]:f} {size[1]:f}]"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalogue}>>".encode(),
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R{box}/Contents 4 0 R/Resources<<{resources}>>{page}>>".encode(),
        stream("", content.encode()),
        *more,
    ]
    text, table = b"%PDF-1.7\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(text)
        text += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return (
        text
        + table
        + b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, len(text))
    )


def points(dpi, shape=SCAN.shape):
    """To two decimals, as scanners write them."""
    return np.round(np.array(shape[::-1]) * 72 / dpi, 2)


def placing(name, size, corner=(0, 0)):
    return f"q {size[0]:f} 0 0 {size[1]:f} {corner[0]:f} {corner[1]:f} cm /{name} Do Q "


@pytest.mark.parametrize("dpi", [72, 96, 150, 200, 300, 400, 600])
@pytest.mark.parametrize("over", ["", OCR_TEXT, STAMP], ids=["alone", "under text", "stamped"])
def test_a_scan_comes_back_pixel_for_pixel(dpi, over):
    pixels = read_photo(pdf(points(dpi), placing("A", points(dpi)) + over, picture(SCAN)))
    assert pixels.shape == (*SCAN.shape, 3)
    assert np.array_equal(pixels[:400, :, 1], SCAN[:400])
    assert (pixels[-2, 2].tolist() == [255, 0, 0]) == (over == STAMP)


@pytest.mark.parametrize("turns", range(4))
def test_a_scan_keeps_its_pixels_on_a_turned_page_and_inside_a_group(turns):
    size = points(300)
    head = "/Subtype/Form/BBox[0 0 999 999]/Matrix[2 0 0 2 0 0]/Resources<</XObject<</A 5 0 R>>>>"
    group = stream(head, placing("A", size).encode())
    data = pdf(size, placing("B", (0.5, 0.5)) + OCR_TEXT, picture(SCAN), group, page=f"/Rotate {90 * turns}")
    assert np.array_equal(read_photo(data)[..., 0], np.rot90(SCAN, -turns))


def test_a_scan_keeps_its_pixels_in_strips_and_within_a_margin():
    upper, lower = SCAN[:243], SCAN[243:]
    margin = 10.1 * 72 / 300
    content = placing("B", points(300, lower.shape), (margin, margin))
    content += placing("A", points(300, upper.shape), (margin, margin + points(300, lower.shape)[1]))
    pixels = read_photo(pdf(points(300) + 2 * margin, content, picture(upper), picture(lower)))
    assert np.array_equal(pixels[10:-10, 10:-10, 0], SCAN)


def test_a_coarse_background_does_not_coarsen_the_drawing_on_it():
    data = pdf((144, 72), placing("A", (144, 72)) + "9 9 120 50 re S", picture(SCAN[:36, :72]))
    assert read_photo(data).shape == (200, 400, 3)


@pytest.mark.parametrize("unit", ["2.5", "5 0 R"])
def test_a_sheet_in_larger_units_still_gets_200_dots_an_inch(unit):
    assert read_photo(pdf((144, 72), STAMP, b"2.5", page=f"/UserUnit {unit}")).shape == (500, 1000, 3)


@pytest.mark.parametrize("has_appearance", [True, False])
def test_a_filled_form_field_is_drawn_without_a_tint(has_appearance):
    field = "<</Subtype/Widget/FT/Tx/T(a)/V(MMM)/F 4/DA(/Helv 30 Tf 0 g)/Rect[36 18 144 54]"
    field += "/AP<</N 6 0 R>>>>" if has_appearance else ">>"
    look = stream("/Subtype/Form/BBox[0 0 108 36]", b"0 9 60 18 re f")
    data = pdf(
        (144, 72), "", field.encode(), look, page="/Annots[5 0 R]", catalogue="/AcroForm<</Fields[5 0 R]>>"
    )
    inside = read_photo(data)[50:150, 100:]
    assert (inside.max(axis=2) < 50).mean() > 0.05
    assert (inside[:, -20:] == 255).all()


def test_bytes_before_the_header_do_no_harm_and_a_picture_may_quote_it():
    data = pdf(points(300), placing("A", points(300)), picture(SCAN))
    for before in (b"\xef\xbb\xbf", b"Content-Type: application/pdf\r\n\r\n", bytes(1000)):
        assert np.array_equal(read_photo(before + data)[..., 0], SCAN)
    Image.fromarray(SCAN).save(coded := io.BytesIO(), "JPEG", comment="from %PDF-1.7")
    assert read_photo(coded).shape == SCAN.shape
