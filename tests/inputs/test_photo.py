import io
import os
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from sketchdet_native import InputError, LimitError
from sketchdet_native.io.photo import read_mask, read_photo, read_pixels


@pytest.fixture
def photo():
    """Smooth colour over the whole range of bytes, with no symmetry."""
    y, x = np.mgrid[:48, :64]
    pixels = np.dstack((x * 4, y * 5, 255 - x - 2 * y)).astype(np.uint8)
    pixels[:8, :16], pixels[-16:, -8:] = 255, 0
    return pixels


def error_of(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize(
    ("form", "mode", "tolerance"),
    [
        *((form, "RGB", 0) for form in ("PNG", "TIFF", "BMP", "PPM")),
        *((form, "RGB", 4) for form in ("JPEG", "WEBP", "AVIF")),
        ("JPEG", "CMYK", 3),
        ("TIFF", "CMYK", 0),
        ("PNG", "RGBA", 0),
        ("PNG", "P", 5),
        ("GIF", "P", 5),
    ],
)
def test_every_format_gives_the_photo_whatever_its_name(photo, tmp_path, form, mode, tolerance):
    path = tmp_path / "Schwän 白鳥.JPG"
    Image.fromarray(photo).convert(mode, palette=Image.Palette.ADAPTIVE).save(path, form)
    assert error_of(read_photo(path), photo) <= tolerance


@pytest.mark.parametrize("suffix", [".png", ".pgm", ".tif"])
def test_grey_files_stay_grey(photo, tmp_path, suffix):
    Image.fromarray(photo[..., 0]).save(tmp_path / f"a{suffix}")
    assert np.array_equal(read_photo(str(tmp_path / f"a{suffix}")), photo[..., 0])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(photo, tmp_path, suffix, orientation):
    stored = Image.fromarray(photo)
    stored.getexif()[0x0112] = orientation
    path = tmp_path / f"a{suffix}"
    stored.save(path, exif=stored.getexif())
    shown = np.asarray(ImageOps.exif_transpose(stored))
    assert error_of(read_photo(path), shown) < 5
    with path.open("rb") as file:
        assert error_of(read_photo(Image.open(file)), shown) < 5


@pytest.mark.parametrize(
    "name", ["grey.png", "grey.tif", "grey.pgm", "colour.png", "colour.tif", "colour.ppm"]
)
def test_twelve_bits_stored_in_sixteen_keep_their_levels(photo, tmp_path, name):
    expected = photo[..., 0] if name.startswith("grey") else photo
    stored = expected if expected.ndim == 2 else expected[..., ::-1]
    cv2.imwrite(str(tmp_path / name), stored.astype(np.uint16) * 16)
    assert np.array_equal(read_photo(tmp_path / name), expected)
    with Image.open(tmp_path / name) as opened:
        assert np.array_equal(read_photo(opened), expected)
        opened.load()
        assert np.array_equal(read_photo(opened), expected)
        assert error_of(read_photo(opened.copy()), expected) < 8  # Pillow has kept 16 levels of colour.


def test_an_image_that_was_edited_is_not_read_from_its_file(photo, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), photo.astype(np.uint16) * 257)
    with Image.open(tmp_path / "a.png") as opened:
        opened.paste((1, 2, 3), (0, 0, 9, 9))
        assert read_photo(opened)[4, 4].tolist() == [1, 2, 3]


def test_deep_colour_in_separate_planes_is_refused_and_not_scrambled(photo, tmp_path):
    path = tmp_path / "a.tif"
    cv2.imwrite(str(path), photo.astype(np.uint16))
    interleaved, planar = (struct.pack("<HHIH", 284, 3, 1, layout) for layout in (1, 2))
    path.write_bytes(path.read_bytes().replace(interleaved, planar))
    with pytest.raises(InputError, match="separate planes"):
        read_photo(path)


def test_byte_arrays_of_any_stride_come_back_as_views(photo):
    photo.flags.writeable = False
    for view in (photo, photo[::-1, ::2, ::-1], photo.transpose(1, 0, 2), photo[..., 1], photo[:1, :1]):
        assert np.shares_memory(read_photo(view), photo)
        assert np.array_equal(read_photo(view), view)
    assert read_photo(photo[..., :1]).shape == (48, 64)


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [
        ("u2", 16, 100),
        (">u2", 257, 0),
        ("i8", 1, 0),
        ("i2", 100, -20000),
        ("f2", 1, 0),
        ("f4", 1 / 255, -0.5),
        ("f8", 1e-200, 0),
        ("f8", 7e305, 0),
    ],
)
def test_the_value_range_does_not_matter(photo, dtype, gain, offset):
    assert np.array_equal(read_photo((photo * float(gain) + offset).astype(dtype)), photo)


def test_boolean_and_constant_arrays_are_read(photo):
    assert np.array_equal(read_photo(photo > 99), (photo > 99) * 255)
    assert np.ptp(read_photo(np.full((5, 5), 0.3))) == 0


def test_hot_pixels_do_not_flatten_the_picture(photo):
    frame = photo.astype(np.uint16) * 4
    frame[10::9, 20::11] = 65535
    assert np.array_equal(read_photo(frame)[frame < 65535], photo[frame < 65535])


@pytest.mark.parametrize(
    ("dtype", "patches"),
    [
        ("u2", {65535: np.s_[:5, :5]}),
        ("u2", {65535: np.s_[:, 100:]}),
        ("f4", {-99999: np.s_[:, :5]}),
        ("f4", {-3.4e38: np.s_[:, :5], -32768: np.s_[:9], 1e6: np.s_[-9:, -9:]}),
    ],
)
def test_saturation_and_no_data_leave_the_picture_its_contrast(photo, dtype, patches):
    grey = np.tile(photo[..., 0], (4, 4))
    frame = grey.astype(dtype) * 4 + 7
    for value, where in patches.items():
        frame[where] = value
    pixels, is_content = read_photo(frame), ~np.isin(frame, np.array(list(patches), dtype))
    assert np.corrcoef(pixels[is_content], grey[is_content])[0, 1] > 0.999
    assert np.ptp(pixels[is_content]) > 170
    assert np.isin(pixels[~is_content], (0, 255)).all()


def test_glare_with_a_soft_edge_does_not_flatten_the_picture(photo):
    frame = np.tile(photo[..., 0], (6, 6)).astype(np.float32)
    frame[20:60, 20:60] = 200_000
    frame = np.minimum(cv2.GaussianBlur(frame, (0, 0), 1), 65535).astype(np.uint16)
    assert np.ptp(read_photo(frame)[100:]) > 32


def test_a_backlit_part_keeps_its_edges_where_they_are():
    frame = np.full((200, 200), 4095, np.float32)
    frame[50:150, 50:150] = np.linspace(40, 140, 100)
    frame = cv2.GaussianBlur(frame, (0, 0), 1.5).round().astype(np.uint16)
    assert np.count_nonzero(read_photo(frame)[100] < 128) == 100


@pytest.mark.parametrize("mode", ["L", "I;16", "RGBA"])
def test_an_open_tiff_is_turned_and_paged_as_its_file_is(photo, tmp_path, mode):
    first, second = (Image.fromarray(photo[..., k]).convert(mode) for k in (0, 1))
    first.save(tmp_path / "a.tif", tiffinfo={0x0112: 6}, save_all=True, append_images=[second])
    with Image.open(tmp_path / "a.tif") as opened:
        for page in (0, 1, 0):
            opened.seek(page)
            assert np.array_equal(np.atleast_3d(read_photo(opened))[..., 0], np.rot90(photo[..., page], -1))
    with Image.open(tmp_path / "a.tif") as opened:
        opened.load()
        assert np.array_equal(np.atleast_3d(read_photo(opened))[..., 0], np.rot90(photo[..., 0], -1))


def test_a_thin_line_on_noise_is_content_and_not_hot_pixels():
    frame = np.random.default_rng(0).uniform(0, 10, (480, 640))
    frame[101, 200:260] = 1000
    pixels = read_photo(frame)
    assert pixels[101, 230] == 255
    assert np.median(pixels) < 3


def test_mapping_takes_little_more_memory_than_its_result():
    frame = np.broadcast_to(np.linspace(0, 1, 3000), (3000, 3000))
    tracemalloc.start()
    read_photo(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * frame.size


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("scale", [np.uint8(1), 1 / 255])
def test_content_on_transparency_stays_visible(ink, channels, scale):
    pixels = np.full((20, 20, channels), ink, np.uint8)
    pixels[..., -1] = 0
    pixels[5:9, :, -1] = 255
    assert read_pixels(pixels * scale)[[6, 15], 3].tolist() == [[ink] * 3 + [255], [ink] * 3 + [0]]
    assert read_photo(pixels * scale)[[6, 15], 3].tolist() == [[ink] * 3, [255 - ink] * 3]


@pytest.mark.parametrize("alpha", [0, 255])
def test_constant_alpha_is_ignored(photo, alpha):
    assert np.array_equal(read_pixels(np.dstack((photo, np.full((48, 64), alpha, np.uint8)))), photo)


def test_a_palettes_transparent_colour_becomes_alpha(tmp_path):
    image = Image.fromarray(np.eye(4, dtype=np.uint8)).convert("P")
    image.save(tmp_path / "a.png", transparency=0)
    assert np.array_equal(read_pixels(tmp_path / "a.png")[..., 3], np.eye(4) * 255)


def test_a_masks_labels_count_whatever_their_colours_or_number(tmp_path):
    labels = np.arange(200, dtype=np.uint8).reshape(10, 20) % 4 * 60
    picture = Image.fromarray(labels)
    picture.putpalette([255, 255, 255, *np.random.default_rng(0).integers(0, 90, 765).tolist()])
    picture.save(tmp_path / "a.png")
    for mask in (tmp_path / "a.png", picture, labels.astype(np.uint16) * 2):
        assert np.array_equal(read_mask(mask), labels > 0)


@pytest.mark.parametrize(
    "greys", [(0, 60, 255), (255, 0, 128), (200, 30), (0, 0), (128, 255), (90, 0, 40, 80, 160, 200, 255)]
)
def test_a_masks_labels_count_also_if_their_colours_are_greys(tmp_path, greys):
    labels = np.repeat(np.arange(len(greys), dtype=np.uint8), 80).reshape(-1, 10)
    picture = Image.fromarray(labels)
    picture.putpalette(np.repeat(greys, 3).tolist())
    picture.save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), labels > 0)


@pytest.mark.parametrize("palette", [Image.Palette.WEB, Image.Palette.ADAPTIVE])
def test_a_soft_mask_is_the_same_with_a_palette(palette):
    soft = cv2.GaussianBlur(cv2.circle(np.zeros((80, 80), np.uint8), (40, 40), 25, 255, -1), (0, 0), 2)
    assert np.array_equal(read_mask(Image.fromarray(soft).convert("P", palette=palette)), soft > 127)


def test_a_black_and_white_mask_is_the_same_with_a_palette():
    picture = Image.fromarray(np.eye(4, dtype=np.uint8))
    picture.putpalette([255, 255, 255, 0, 0, 0])
    assert np.array_equal(read_mask(picture), np.eye(4) == 0)


def test_masks_of_every_kind_are_read(tmp_path):
    inside = np.zeros((40, 50), bool)
    inside[7:29, 11:33] = True
    Image.fromarray(inside).convert("RGB").save(tmp_path / "a.jpg", quality=60)
    cut_out = np.dstack((np.zeros((40, 50, 3)), inside))
    labels = inside * np.arange(1, 51)
    for mask in (inside, inside * np.uint8(1), inside * 0.8 + 0.1, labels, cut_out, tmp_path / "a.jpg"):
        assert np.array_equal(read_mask(mask, (40, 50, 3)), inside)
    assert read_mask(np.ones((3, 3))).all()
    assert not read_mask(np.zeros((3, 3))).any()
    with pytest.raises(InputError, match="mask: is 50x40 pixels, but its image is 40x50"):
        read_mask(inside, (50, 40))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((3, 40, 50)), "channels first"),
        (np.zeros((1, 40, 50, 3)), "shape must be"),
        (np.zeros(9), "shape must be"),
        (np.zeros((0, 9)), "empty"),
        (np.array([[0, np.nan]]), "NaN"),
        (np.array([[0, np.inf]]), "infinite"),
        (np.zeros((9, 9), complex), "real numbers"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), "limit of 128,000,000 pixels"),
        (Image.new("L", (0, 0)), "no pixels"),
        (None, "cv2.imread"),
        (b"bytes", "not an image"),
        (b"", "empty"),
        (io.StringIO("text"), "open as text"),
        (7, "not int"),
    ],
)
def test_bad_arguments_are_named(source, cause):
    with pytest.raises(InputError, match=f"^frame: .*{cause}"):
        read_photo(source, name="frame")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".bmp", ".gif", ".ppm"])
def test_a_cut_off_file_is_refused(photo, tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(photo).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=f"a{suffix}: .*cut off"):
        read_photo(path)


def test_files_that_are_no_photos_are_named(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "page.jpg").write_text("<html>404</html>")
    Image.new("L", (4, 4)).save(tmp_path / "script.png", "EPS")
    causes = {"empty.png": "empty", "page.jpg": "not an image", "script.png": "not an image"}
    causes |= {"absent.png": "No such file", "": "folder"}
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "fifo.png")
        causes["fifo.png"] = "pipe"
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_photo(tmp_path / name)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [12_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    data = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "a.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(LimitError, match="128,000,000 pixels"):
        read_photo(tmp_path / "a.png")
