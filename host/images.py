"""Image files to arrays of gray levels, and back."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from .model.arrays import Array, Levels, Mask, as_levels
from .model.errors import GraymemError, check_range, require
from .model.gray import planes_for
from .output import PathLike, replacing

Size = tuple[int, int]

MAX_FILE_PIXELS = 178_000_000
_HEIF = {".heic", ".heif"}
_LOSSLESS = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF", ".bmp": "BMP", ".pgm": "PPM", ".gif": "GIF"}
WRITABLE = {*_LOSSLESS, ".webp", ".npy"}
READABLE = WRITABLE | _HEIF | {".jpg", ".jpeg", ".jpe", ".jfif", ".pbm", ".ppm", ".pnm", ".avif"}
# Pillow would otherwise try every decoder that it has, Ghostscript among them.
_DECODERS = ["PNG", "JPEG", "TIFF", "BMP", "PPM", "GIF", "WEBP", "AVIF"]


def as_size(size: Any, what: str) -> Size:
    if np.shape(size) != (2,):
        raise GraymemError(f"{what} is a pair, (width, height), not {size!r}")
    for side in size:
        check_range(f"each side of {what}", side, 1, MAX_FILE_PIXELS)
    return int(size[0]), int(size[1])


def read_image(path: PathLike, size: Size | None = None, levels: int = 16) -> Levels:
    """A picture as a viewer shows it, as a (height, width) array of levels `0..levels-1`.

    `size` is (width, height): the whole picture is stretched to it. A `.npy` file holds levels, not pixels.
    """
    planes_for(levels)
    picture = _decode(Path(path), levels)
    return to_levels(_scaled(picture, size), levels)


def read_mask(path: PathLike, size: Size | None = None) -> Mask:
    """Where a picture is light. After scaling, a pixel counts only if all that went into it was light."""
    return np.equal(_averaged(_light(path), size), 1)


def read_probe(path: PathLike, mask: PathLike, size: Size | None = None, levels: int = 16) -> tuple[Levels, Mask]:
    """A picture with pixels missing, and which are known, for `recall`.

    Shrinking leaves few pixels whole if the holes are scattered. Each then becomes the mean of its known part.
    """
    return probe_reader(mask, size, levels)(path)


def probe_reader(mask: PathLike, size: Size | None, levels: int) -> Callable[[PathLike], tuple[Levels, Mask]]:
    """`read_probe` for many pictures, which decodes and scales their one mask once."""
    planes_for(levels)
    light = _light(mask)
    shares_at = cache(partial(_averaged, light))

    def read(path: PathLike) -> tuple[Levels, Mask]:
        picture = _decode(Path(path), levels)
        pixels = _scaled(picture, size)
        shares = shares_at(pixels.shape[::-1])
        whole = shares == 1
        if light.shape != picture.size[::-1] or 2 * whole.mean() >= shares.mean():
            return to_levels(pixels, levels), whole
        means = _averaged(np.asarray(picture) * light, size) / np.where(shares, shares, 1)
        return to_levels(np.where(whole, pixels, np.rint(means)), levels), shares > 0

    return read


def write_image(path: PathLike, image: ArrayLike, levels: int = 16) -> None:
    """Write levels as a picture that `read_image` turns into the same levels again."""
    planes_for(levels)
    array = as_levels(image, levels, "the image")
    if array.ndim != 2:
        raise GraymemError(f"an image has the shape (height, width), not {array.shape}")
    suffix = writable_suffix(path)
    with replacing(path) as file:
        if suffix == ".npy":
            np.save(file, array)
        else:
            Image.fromarray(to_pixels(array, levels)).save(file, _LOSSLESS.get(suffix, "WEBP"), lossless=True)


def is_picture_name(path: Path) -> bool:
    return bool(suffix := path.suffix.lower()) and (suffix in READABLE or suffix in Image.registered_extensions())


def writable_suffix(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in WRITABLE:
        raise GraymemError(f"cannot write {path} without loss; end its name in {', '.join(sorted(WRITABLE))}")
    return suffix


def to_levels(pixels: ArrayLike, levels: int) -> Levels:
    """The top bits of 8-bit pixels."""
    return np.asarray(pixels, np.uint8) // np.uint8(256 >> planes_for(levels))


def to_pixels(image: Levels, levels: int) -> Levels:
    """Levels spread over 0..255."""
    return np.rint(np.linspace(0, 255, levels)).astype(np.uint8).take(image)


def find_images(paths: Iterable[PathLike]) -> list[Path]:
    """The files named, and the pictures directly inside the folders named, by name."""
    found = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        visible = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        pictures = [entry for entry in visible if entry.suffix.lower() in READABLE and not entry.is_dir()]
        if not pictures:
            raise GraymemError(f"there are no pictures directly inside {path}")
        found += pictures
    return found


def names_for(paths: list[Path], taken: Iterable[str] = ()) -> list[str]:
    """Each file's name, or its whole path where two files have one name or it is `taken`."""
    places = {name: {Path()} for name in taken}
    for path in paths:
        places.setdefault(path.name, set()).add(path)
    return [path.name if len(places[path.name]) == 1 else str(path) for path in paths]


def _light(path: PathLike) -> Mask:
    return np.asarray(_decode(Path(path), 2)) >= 128


def _averaged(values: Array, size: Any) -> Array:
    return _scaled(Image.fromarray(values.astype(np.float32)), size)


def _scaled(picture: Image.Image, size: Size | None) -> Array:
    if size is not None:
        size = as_size(size, "size")
        _check_pixels("the size asked for", size)
        # Averaging over each target pixel leaves an enlarged copy of an image exactly as it was.
        picture = picture.resize(size, Image.Resampling.BOX)
    return np.asarray(picture)


def _check_pixels(what: object, size: tuple[int, ...]) -> None:
    if size[0] * size[1] > MAX_FILE_PIXELS:
        raise GraymemError(f"{what} is {size[0]}x{size[1]}, past the limit of {MAX_FILE_PIXELS:,} pixels")


def _decode(path: Path, levels: int) -> Image.Image:
    """The file as an upright, opaque, 8-bit gray picture."""
    suffix = path.suffix.lower()
    decoders = _DECODERS
    if suffix in _HEIF:
        require("pillow_heif", "heic").register_heif_opener()
        decoders = [*decoders, "HEIF"]
    with _reading(path):
        if suffix == ".npy":
            return _from_array(path, levels)
        with path.open("rb") as file, Image.open(file, formats=decoders) as picture:
            _check_pixels(path, picture.size)
            if _has_more_pictures(picture):
                raise GraymemError(f"{path} holds several frames or pages; save each as a file of its own")
            ImageOps.exif_transpose(picture, in_place=True)
            return _to_gray(picture, path)


def _has_more_pictures(picture: Image.Image) -> bool:
    """Phones and scanners add depth maps and previews to the one picture that they show."""
    if picture.format != "TIFF":
        return getattr(picture, "is_animated", False) and picture.format not in ("MPO", "HEIF")
    previews = [getattr(page, "tag_v2", {}).get(254, 0) & 1 for page in ImageSequence.Iterator(picture)]
    picture.seek(0)
    return not all(previews[1:])


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnidentifiedImageError as error:
        raise GraymemError(f"{path} is not a picture that graymem reads (a HEIC file must end in .heic)") from error
    except GraymemError:
        raise
    except Exception as error:  # decoders raise whatever the damage happens to lead them to
        raise GraymemError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _from_array(path: Path, levels: int) -> Image.Image:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim != 2:
        raise GraymemError(f"{path} has the shape {array.shape}; save one (height, width) image to a file")
    _check_pixels(path, array.shape[::-1])
    return Image.fromarray(to_pixels(as_levels(array, levels, str(path)), levels))


def _to_gray(picture: Image.Image, path: Path) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        return _from_deep(picture, path)
    if picture.mode == "CMYK" and (profile := picture.info.get("icc_profile")):
        from PIL import ImageCms

        srgb = ImageCms.createProfile("sRGB")
        picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB") or picture
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("L")


def _from_deep(picture: Image.Image, path: Path) -> Image.Image:
    """Pillow's own conversion clips samples of more than 8 bits, so scale them here."""
    samples = np.asarray(picture)
    white = 1 if picture.mode == "F" else 65535
    declares_range = picture.mode != "I" or picture.format == "PPM"
    if not (declares_range and samples.min() >= 0 and samples.max() <= white):
        raise GraymemError(f"{path} does not say which sample value is white; save it with 8 or 16 bits")
    gray = np.rint(samples * 255) if picture.mode == "F" else samples >> 8
    if getattr(picture, "tag_v2", {}).get(262) == 0:  # TIFF's WhiteIsZero, which Pillow applies up to 8 bits
        gray = 255 - gray
    if "transparency" in picture.info:
        gray = np.where(samples == picture.info["transparency"], 255, gray)
    return Image.fromarray(gray.astype(np.uint8))
