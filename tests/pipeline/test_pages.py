"""Files of several pages, and files that come as bytes."""

import io
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from sketchdet_native.io import pdf
from sketchdet_native.io.photo import read_photo
from tests.pipeline.planted import HEIGHT, WIDTH, detect, is_at, is_refusal, photo, placed, records

needs_pdf = pytest.mark.skipif(not pdf.can_read_pdf(), reason="needs the pdf extra")


def save_pages(name, count=3, **options):
    first, *others = (Image.fromarray(photo(number)) for number in range(count))
    first.save(name, save_all=True, append_images=others, **options)


def boxes_by_frame(result):
    return {line.get("frame"): line["detections"][0]["box"] for line in records(result.stdout)}


@pytest.mark.parametrize(
    "name", ["a.tif", "a.gif", "a.webp", "a.png", "deep.tif", pytest.param("a.pdf", marks=needs_pdf)]
)
def test_every_page_is_searched_and_drawn(name):
    Path("pages").mkdir()
    if name == "deep.tif":
        cv2.imwritemulti("pages/deep.tif", [photo(number).astype(np.uint16) * 4 for number in range(3)])
    else:
        save_pages(f"pages/{name}", resolution=110)
    found = boxes_by_frame(detect("animal.png", "pages", "--json", "--draw", "out"))
    assert [is_at(found[number], number) for number in found] == [True] * 3
    assert Image.open(f"out/{Path(name).stem}_000002.jpg").size == (WIDTH, HEIGHT)
    assert list(boxes_by_frame(detect("animal.png", "pages", "--json", "--every", 2))) == [0, 2]


def test_pages_are_told_by_content_and_not_by_name():
    save_pages("a.tif")
    assert list(boxes_by_frame(detect("animal.png", Path("a.tif").rename("a.jpg"), "--json"))) == [0, 1, 2]


def test_a_folders_rarer_formats_are_searched_and_its_other_files_are_counted():
    Path("mixed").mkdir()
    for number, suffix in enumerate(("dib", "jp2", "tga")):
        Image.fromarray(photo(number)).save(f"mixed/a.{suffix}")
    for name in ("a.CR2", "b.cr2", "c.exr", "a.txt"):
        Path("mixed", name).write_text("x")
    result = detect("animal.png", "mixed", "--json")
    assert [is_at(line["detections"][0]["box"], k) for k, line in enumerate(records(result.stdout))] == [
        True
    ] * 3
    assert is_refusal(result, 0, "left out: 2 .cr2, 1 .exr\n")


def test_deep_colour_in_jpeg_2000_keeps_its_low_bits():
    deep = photo(1).astype(np.uint16) * 4
    cv2.imwrite("a.jp2", deep[..., ::-1], [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000])
    assert np.abs(read_photo("a.jp2").astype(int) - read_photo(deep)).max() <= 1


def test_a_tiff_with_a_preview_is_one_plain_image():
    with TiffImagePlugin.AppendingTiffWriter("a.tif", new=True) as file:
        for picture, subfile_type in ((photo(1), 0), (photo(1)[::4, ::4], 1)):
            Image.fromarray(picture).save(file, "TIFF", tiffinfo={254: subfile_type})
            file.newFrame()
    assert list(boxes_by_frame(detect("animal.png", "a.tif", "--json"))) == [None]


@pytest.mark.parametrize("share", [0.67, 0.9])
def test_a_cut_off_tiff_gives_its_whole_pages_and_an_error(detector, share):
    save_pages("a.tif")
    data = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(data[: 2 * len(data) // 3 if share < 0.7 else int(share * len(data))])
    first, second, last = detector.detect_many("a.tif")
    assert (first.error, second.error) == (None, None)
    assert "cut off" in str(last.error)
    assert "page 3" in str(last.error)


@needs_pdf
def test_a_drawn_pdf_sheet_is_read_at_200_dots_an_inch(detector):
    figure = pytest.importorskip("matplotlib.figure").Figure((WIDTH / 200, HEIGHT / 200))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(HEIGHT, 0), frame_on=False)
    axes.fill(*placed(2).T, "#c00000")
    figure.savefig("sheet.pdf", transparent=True)
    pixels = read_photo("sheet.pdf")
    assert (pixels.shape, pixels[2, -2].tolist(), pixels[..., 0].min() > 150) == (
        (HEIGHT, WIDTH, 3),
        [255] * 3,
        True,
    )
    assert is_at(detector.detect(Path("sheet.pdf").read_bytes())[0].box, 2)
    Path("cut.pdf").write_bytes(Path("sheet.pdf").read_bytes()[:300])
    assert is_refusal(detect("animal.png", "cut.pdf"), 1, "cut.pdf", "cut off")


def test_without_the_extra_a_pdf_gets_a_command_that_works_in_a_clone(monkeypatch):
    monkeypatch.setattr(pdf, "find_spec", lambda name: None)
    save_pages("photos/manual.pdf")
    assert is_refusal(detect("animal.png", "photos/manual.pdf"), 1, 'pip install ".[pdf]"')
    assert detect("animal.png", "photos").exit_code == 0


def test_bytes_and_file_objects_give_what_the_path_gives(detector):
    data = Path("photos/1.jpg").read_bytes()
    expected = detector.detect("photos/1.jpg")[0].to_dict()
    just_written = io.BytesIO()
    just_written.write(data)

    class Trickle:
        """Like a socket: it cannot seek, and gives little at a time."""

        def __init__(self):
            self.read = lambda size, stream=io.BytesIO(data): stream.read(min(size, 100))  # noqa: B008

    with Path("photos/1.jpg").open("rb") as file:
        for source in (data, bytearray(data), memoryview(data), just_written, file, file, Trickle()):
            assert detector.detect(source)[0].to_dict() == expected
        for source in (data, file, [data]):
            assert [result.detections[0].to_dict() for result in detector.detect_many(source)] == [expected]
    save_pages("a.tif")
    assert [result.frame for result in detector.detect_many(Path("a.tif").read_bytes())] == [0, 1, 2]
