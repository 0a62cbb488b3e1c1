"""Pictures that would lose their contrast, or that Pillow would misread."""

import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image
from PIL.PngImagePlugin import putchunk

from graymem import GraymemError, generate, read_image, read_mask, read_probe
from graymem.files.images import picture_size

PIXELS = generate(1, (24, 16), 256)[0]
TWELVE = PIXELS.astype(np.uint16) << 4
SHAPE = PIXELS > 127


def assert_reads(path, expected, **options):
    np.testing.assert_array_equal(read_image(path, levels=256, **options), expected)


def save_deep_colour(path, gray):
    """Pillow writes no 16-bit colour."""
    samples = np.dstack([gray] * 3).astype(">u2")
    if path.suffix == ".tif":
        tifffile.imwrite(path, samples, photometric="rgb")
    elif path.suffix == ".ppm":
        path.write_bytes(b"P6 24 16 65535 " + samples.tobytes())
    else:
        with path.open("wb") as file:
            file.write(b"\x89PNG\r\n\x1a\n")
            putchunk(file, b"IHDR", struct.pack(">IIB4B", 24, 16, 16, 2, 0, 0, 0))
            putchunk(file, b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in samples)))
            putchunk(file, b"IEND")


def icon(shade):
    return Image.fromarray(np.dstack([np.full_like(PIXELS, shade)] * 3 + [SHAPE * np.uint8(255)]))


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("depth", [8, 10, 12, 14])
def test_camera_data_needs_its_depth(tmp_path, suffix, depth):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PIXELS.astype(np.uint16) << depth - 8).save(path)
    with pytest.raises(GraymemError, match=r"nearly black.*--depth"):
        read_image(path)
    assert_reads(path, PIXELS, depth=depth)
    assert_reads(path, PIXELS.astype(int) >> 16 - depth, depth=16)
    assert picture_size(path) == (24, 16)


def test_floats_and_narrow_ranges_follow_the_same_rule(tmp_path):
    tifffile.imwrite(tmp_path / "float.tif", np.float32(PIXELS / 255 * 4095 / 65535))
    tifffile.imwrite(tmp_path / "thermal.tif", PIXELS // 2 + np.uint16(30_000))
    for name, cause in (("float.tif", "nearly black"), ("thermal.tif", "nearly blank")):
        with pytest.raises(GraymemError, match=cause):
            read_image(tmp_path / name)
    assert_reads(tmp_path / "float.tif", PIXELS, depth=12)


def test_a_declared_depth_is_used(tmp_path):
    tifffile.imwrite(tmp_path / "tagged.tif", TWELVE, extratags=[(281, "H", 1, 4095)])
    tifffile.imwrite(tmp_path / "stale tag.tif", PIXELS * np.uint16(257), extratags=[(281, "H", 1, 255)])
    (tmp_path / "maxval.pgm").write_bytes(b"P5 24 16 4095 " + (TWELVE | 8).astype(">u2").tobytes())
    packed = np.packbits(np.unpackbits(TWELVE.astype(">u2").view(np.uint8).reshape(-1, 2), axis=1)[:, 4:]).tobytes()
    tags = {256: 24, 257: 16, 258: 12, 262: 1, 273: 8, 279: len(packed)}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    start, count = b"II*\0" + struct.pack("<I", 8 + len(packed)), struct.pack("<H", len(tags))
    (tmp_path / "packed.tif").write_bytes(start + packed + count + entries + bytes(4))
    for path in tmp_path.iterdir():
        assert_reads(path, PIXELS)
    assert_reads(tmp_path / "tagged.tif", PIXELS, depth=14)


def test_what_is_truly_dark_or_blank_is_read(tmp_path):
    dark = PIXELS >> 5
    for name, samples, expected in (
        ("dark.png", dark, dark),
        ("dark, widened.png", dark * np.uint16(257), dark),
        ("dark.tif", np.float32(dark / 255), dark),
        ("black.png", TWELVE * 0, 0),
        ("even.png", TWELVE * 0 + 1000, 3),
        ("clear.png", np.zeros((16, 24, 4), np.uint8), 255),
        ("white.png", np.full((16, 24, 4), 255, np.uint8), 255),
        ("red.png", np.full((16, 24, 3), (255, 0, 0), np.uint8), 76),
    ):
        Image.fromarray(samples).save(tmp_path / name)
        assert_reads(tmp_path / name, expected)
    assert_reads(tmp_path / "dark.png", dark, depth=12)


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
def test_deep_colour_is_read_only_at_its_full_depth(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    save_deep_colour(path, PIXELS * np.uint16(257))
    assert_reads(path, PIXELS)
    for samples in (PIXELS.astype(np.uint16), TWELVE):
        save_deep_colour(path, samples)
        for depth in (None, 12):
            with pytest.raises(GraymemError, match=r"16-bit colour.*--depth"):
                read_image(path, depth=depth)
    assert read_image(path, levels=256, depth=16).max() in (15, 16)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": 10}, "too large for 10 bits"),
        ({"depth": 17}, "from 8 to 16"),
        *(({"background": colour}, "a colour such as") for colour in ("blak", 0, None, "#0000")),
    ],
)
def test_bad_options(tmp_path, options, message):
    Image.fromarray(TWELVE).save(tmp_path / "a.png")
    with pytest.raises(GraymemError, match=message):
        read_image(tmp_path / "a.png", **options)


@pytest.mark.parametrize("suffix", ["png", "gif", "tif"])
def test_an_icon_never_vanishes_into_its_background(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    for shade, vanishes, shows, behind in (
        (255, "white", "black", 0),
        (245, "white", "black", 0),
        (0, "black", "white", 255),
    ):
        icon(shade).save(path)
        with pytest.raises(GraymemError, match=f"--background {shows}"):
            read_image(path, background=vanishes)
        assert_reads(path, np.where(SHAPE, shade, behind), background=shows)
        assert_reads(path, np.where(SHAPE, shade, 128), background="gray")


def test_masks_and_probes_take_the_same_options(tmp_path):
    probe, mask = tmp_path / "probe.png", tmp_path / "mask.png"
    Image.fromarray(TWELVE).save(probe)
    icon(255).save(mask)
    with pytest.raises(GraymemError, match="--background black"):
        read_mask(mask)
    np.testing.assert_array_equal(read_mask(mask, background="black"), SHAPE)
    np.testing.assert_array_equal(read_probe(probe, mask, None, 256, depth=12, background="black"), [PIXELS, SHAPE])


def test_an_array_mask_is_light_at_1_or_255(tmp_path):
    for light in (True, 1, 255, 1.0):
        np.save(tmp_path / "mask.npy", SHAPE * light)
        np.testing.assert_array_equal(read_mask(tmp_path / "mask.npy"), SHAPE)
    np.save(tmp_path / "mask.npy", SHAPE * 15)
    with pytest.raises(GraymemError, match=r"0\.\.15, but a mask"):
        read_mask(tmp_path / "mask.npy")


def test_colours_of_one_brightness_are_refused(tmp_path):
    Image.fromarray(np.uint8(np.where(SHAPE[..., None], (255, 0, 0), (0, 130, 0)))).save(tmp_path / "a.png")
    with pytest.raises(GraymemError, match="one brightness"):
        read_image(tmp_path / "a.png")


def test_a_tiff_is_read_rightly_or_refused_by_name(tmp_path):
    planar, planes = {"photometric": "rgb", "planarconfig": "separate"}, np.stack([PIXELS] * 3)
    tifffile.imwrite(tmp_path / "planar.tif", planes * np.uint16(257), **planar)
    tifffile.imwrite(tmp_path / "signed.tif", (PIXELS - 128).view(np.int8))
    tifffile.imwrite(tmp_path / "signed samples.tif", TWELVE.astype(np.int16))
    tifffile.imwrite(tmp_path / "64-bit float.tif", PIXELS / 255)
    tifffile.imwrite(tmp_path / "big-endian floats.tif", np.float32(SHAPE), byteorder=">", compression="zlib")
    with_alpha = {"photometric": "minisblack", "planarconfig": "separate", "extrasamples": [2], "compression": "zlib"}
    tifffile.imwrite(tmp_path / "planar gray and alpha.tif", planes[:2], **with_alpha)
    with tifffile.TiffWriter(tmp_path / "SubIFD.tif") as writer:
        writer.write(PIXELS[::4, ::4], subfiletype=1, subifds=1)
        writer.write(PIXELS)
    for path in list(tmp_path.iterdir()):
        with pytest.raises(GraymemError, match=rf"\.tif .*{path.stem}"):
            read_image(path)

    tifffile.imwrite(tmp_path / "a.tif", planes, **planar)
    tifffile.imwrite(tmp_path / "b.tif", planes * np.uint16(257), compression="zlib", **planar)
    with tifffile.TiffWriter(tmp_path / "pyramid.tif") as writer:
        writer.write(PIXELS, subifds=1)
        writer.write(PIXELS[::4, ::4], subfiletype=1)
    for name in ("a.tif", "b.tif", "pyramid.tif"):
        assert_reads(tmp_path / name, PIXELS)


def test_a_heic_file_by_another_name_gets_a_hint(tmp_path):
    pillow_heif.from_pillow(Image.fromarray(PIXELS)).save(tmp_path / "phone.jpg")
    with pytest.raises(GraymemError, match=r"must end in \.heic"):
        read_image(tmp_path / "phone.jpg")


@pytest.mark.parametrize(
    ("name", "text", "ending"),
    [("a.png", "holiday", "graymem reads"), ("a.png", "", "is empty"), ("a.npy", "", "is empty")],
)
def test_other_files_get_no_heic_hint(tmp_path, name, text, ending):
    (tmp_path / name).write_text(text)
    with pytest.raises(GraymemError, match=f"{ending}$"):
        read_image(tmp_path / name)
