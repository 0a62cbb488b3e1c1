import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from graymem import GraymemError, generate, read_image, read_mask, read_probe, write_image
from graymem.files.folders import find_images
from graymem.files.images import WRITABLE

PIXELS = generate(1, (24, 16), 256)[0]
GRAY = Image.fromarray(PIXELS)
DEEP = PIXELS.astype(np.uint16) * 257


def rotated(tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    return exif


def reversed_palette():
    picture = Image.frombytes("P", GRAY.size, (255 - PIXELS).tobytes())
    picture.putpalette([255 - entry for entry in range(256) for _ in range(3)])
    return picture


FORMS = {
    **{f"plain.{suffix}": (GRAY, {}) for suffix in ("png", "tif", "bmp", "pgm", "gif", "PNG")},
    "lossless.webp": (GRAY, {"lossless": True}),
    **{f"16 bits.{suffix}": (Image.fromarray(DEEP), {}) for suffix in ("png", "tiff", "pgm")},
    "16 bits, shifted.png": (Image.fromarray(PIXELS.astype(np.uint16) << 8), {}),
    "16 bits, big-endian.tif": (Image.frombytes("I;16B", GRAY.size, DEEP.astype(">u2").tobytes()), {}),
    "16 bits, white is zero.tif": (Image.fromarray(~DEEP), {"tiffinfo": {262: 0}}),
    "float.tif": (Image.fromarray((PIXELS / 255).astype(np.float32)), {}),
    **{f"{mode}.png": (GRAY.convert(mode), {}) for mode in ("RGB", "RGBA", "LA")},
    "CMYK.tif": (GRAY.convert("CMYK"), {}),
    "palette.png": (reversed_palette(), {}),
    **{f"turned.{s}": (GRAY.transpose(Image.Transpose.ROTATE_90), {"exif": rotated(6)}) for s in ("png", "tif")},
    "mirrored é ü.png": (GRAY.transpose(Image.Transpose.FLIP_LEFT_RIGHT), {"exif": rotated(2)}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_picture_gives_the_same_levels(tmp_path, name):
    picture, options = FORMS[name]
    picture.save(tmp_path / name, **options)
    for levels in (16, 256):
        np.testing.assert_array_equal(read_image(tmp_path / name, levels=levels), PIXELS // (256 // levels))


@pytest.mark.parametrize("name", ["phone.JPG", "phone.HEIC", "phone.avif", "mislabelled.png"])
def test_phone_photographs_come_upright(tmp_path, name):
    pillow_heif.register_heif_opener()
    sideways = GRAY.resize((96, 64), Image.Resampling.NEAREST).convert("RGB").transpose(Image.Transpose.ROTATE_90)
    kind = {"phone.HEIC": "HEIF", "phone.avif": "AVIF"}.get(name, "JPEG")
    sideways.save(tmp_path / name, kind, quality=95, exif=rotated(6).tobytes())
    assert np.abs(read_image(tmp_path / name, (24, 16), 256) - PIXELS.astype(int)).max() < 6


def test_one_bit_and_transparent_files_read_as_a_viewer_shows_them(tmp_path):
    Image.fromarray(PIXELS > 127).save(tmp_path / "1.png")
    np.testing.assert_array_equal(read_image(tmp_path / "1.png"), (PIXELS > 127) * 15)
    Image.fromarray(np.array([[[0, 0], [0, 255], [0, 128]]], np.uint8)).save(tmp_path / "alpha.png")
    assert read_image(tmp_path / "alpha.png").tolist() == [[15, 0, 7]]
    for name, values in (("key.gif", np.uint8([[0, 64]])), ("key.png", np.uint16([[0, 2**14]]))):
        Image.fromarray(values).save(tmp_path / name, transparency=0)
        assert read_image(tmp_path / name).tolist() == [[15, 4]]


@pytest.mark.parametrize("suffix", sorted(WRITABLE))
@pytest.mark.parametrize("levels", [2, 8, 16, 128, 256])
def test_a_written_image_reads_back(tmp_path, suffix, levels):
    image = np.arange(256).reshape(16, 16) % levels
    write_image(tmp_path / f"a{suffix}", image, levels)
    np.testing.assert_array_equal(read_image(tmp_path / f"a{suffix}", levels=levels), image)


def test_scaling_stretches_and_undoes_an_enlargement(tmp_path):
    write_image(tmp_path / "large.png", np.kron(PIXELS >> 4, np.ones((5, 3), int)))
    np.testing.assert_array_equal(read_image(tmp_path / "large.png", (24, 16)), PIXELS >> 4)


def test_a_scaled_mask_knows_only_what_was_wholly_known(tmp_path):
    known = np.ones((30, 60), int)
    known[0, 0] = 0
    write_image(tmp_path / "mask.png", known, 2)
    assert read_mask(tmp_path / "mask.png", (2, 1)).tolist() == [[False, True]]
    assert read_mask(tmp_path / "mask.png", (7, 11)).sum() == 76


def test_bad_files_get_a_message_that_names_the_cause(tmp_path):
    GRAY.save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:150])
    (tmp_path / "text.png").write_text("not a picture")
    GRAY.save(tmp_path / "film.gif", save_all=True, append_images=[GRAY.rotate(180)])
    Image.fromarray(PIXELS.astype(np.float32)).save(tmp_path / "float.tif")
    (tmp_path / "huge.pgm").write_bytes(b"P5 20000 20000 255 ")
    np.save(tmp_path / "pixels.npy", PIXELS)
    np.save(tmp_path / "stack.npy", np.zeros((2, 3, 3)))
    np.save(tmp_path / "pickle.npy", np.array([[None]]))
    causes = {
        "cut.png": "truncated",
        "text.png": "not a picture",
        "film.gif": "several frames",
        "float.tif": "which sample value is white",
    }
    causes |= {
        "huge.pgm": "limit",
        "pixels.npy": "// 16",
        "stack.npy": "one .* image",
        "pickle.npy": "objects",
        "absent.png": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(GraymemError, match=f"{name}.*{cause}"):
            read_image(tmp_path / name)


@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
def test_a_tiffs_preview_is_not_a_second_page(tmp_path, order):
    with tifffile.TiffWriter(tmp_path / "scan.tif") as writer:
        for page, kind in [(PIXELS, 0), (PIXELS[::4, ::4], 1)][::order]:
            writer.write(page, subfiletype=kind)
    np.testing.assert_array_equal(read_image(tmp_path / "scan.tif", levels=256), PIXELS)


def test_a_lossy_format_is_not_written(tmp_path):
    with pytest.raises(GraymemError, match="without loss"):
        write_image(tmp_path / "a.jpg", PIXELS, 256)


def test_a_folder_gives_only_its_pictures(tmp_path):
    for name in ("b.PNG", "a b.jpeg", ".DS_Store", "._b.PNG", "notes.txt", "Thumbs.db"):
        (tmp_path / name).touch()
    (tmp_path / "old.png").mkdir()
    assert [path.name for path in find_images([tmp_path])] == ["a b.jpeg", "b.PNG"]
    with pytest.raises(GraymemError, match="no pictures"):
        find_images([tmp_path / "old.png"])


def test_a_probe_is_averaged_over_its_known_pixels_only_if_few_are_whole(tmp_path):
    probe, mask = tmp_path / "probe.png", tmp_path / "mask.png"
    write_image(probe, [[100, 0, 30, 30, 0, 0], [0, 200, 30, 30, 0, 0]], 256)
    for known, pixels, seen in (
        ([[1, 0, 1, 0, 0, 0], [0, 1, 0, 0, 0, 0]], [150, 30, 0], [True, True, False]),
        ([[1, 0, 1, 1, 0, 0], [0, 1, 1, 1, 0, 0]], [75, 30, 0], [False, True, False]),
    ):
        write_image(mask, known, 2)
        assert [part.tolist() for part in read_probe(probe, mask, (3, 1), 256)] == [[pixels], [seen]]
