"""Samples of more than 8 bits. Cameras leave the top bits of a 16-bit file unused, and seldom say so."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from ..model.arrays import Array
from ..model.errors import GraymemError

_WHITE = 2**16 - 1
# Samples that all lie below this may be those of a camera with 14 bits or fewer.
_DARK = 2**14


def tags_of(picture: Image.Image) -> Mapping[int, Any]:
    """A TIFF's tags. Other formats have none."""
    return getattr(picture, "tag_v2", {})


def from_deep(picture: Image.Image, layout: object, depth: int | None, path: Path) -> Image.Image:
    """Deep gray as 8 bits, which Pillow's own conversion would clip. `layout` is the arguments of its decoder."""
    is_float = picture.mode == "F"
    samples = np.asarray(picture) * np.float64(_WHITE) if is_float else np.asarray(picture)
    declares_range = picture.mode != "I" or picture.format == "PPM"
    low, high = samples.min(), samples.max()
    if not (declares_range and low >= 0 and high <= _WHITE):
        raise GraymemError(f"{path} does not say which sample value is white; save it with 8 or 16 bits")
    bits = _declared_bits(picture, layout, high) or depth
    if bits is None and low < high and (high < _DARK or high - low < 256) and not _is_widened(samples):
        raise GraymemError(
            f"{path} uses only {low:,.0f}..{high:,.0f} of the 16-bit range, and would read as nearly "
            f"{'black' if high < _DARK else 'blank'}; give the bits that it really has, such as --depth 12 "
            "(depth=12 in Python), or --depth 16 to take it as it is"
        )
    bits = bits or 16
    if high >= 2**bits:
        raise GraymemError(f"{path} has samples up to {high:,.0f}, too large for {bits} bits; give a larger --depth")
    gray = np.rint(samples / (2**bits - 1) * 255).clip(0, 255) if is_float else samples >> bits - 8
    if tags_of(picture).get(Tag.PhotometricInterpretation) == 0:  # WhiteIsZero, which Pillow applies up to 8 bits
        gray = 255 - gray
    shown = Image.fromarray(gray.astype(np.uint8))
    if "transparency" in picture.info:
        shown.putalpha(Image.fromarray(samples != picture.info["transparency"]))
    return shown


def check_deep_colour(picture: Image.Image, layout: object, depth: int | None, path: Path) -> None:
    """Of 16-bit samples in several channels, Pillow keeps only the high byte, so no other depth can be read."""
    if not (";16" in str(layout) and picture.format in ("PNG", "TIFF")) and _maxval(picture, layout) != _WHITE:
        return
    ranges = np.array(picture.convert("RGB").getextrema())
    # All zeros may be 8-bit data, which is lost whole. Any other even colour is a true blank.
    is_blank = ranges.any() and not np.ptp(ranges, axis=1).any()
    is_dark = ranges.max() < _DARK >> 8 and not is_blank
    if depth != 16 and (depth or is_dark):
        fault = f"cannot be read at a depth of {depth}" if depth else "would read as nearly black"
        raise GraymemError(
            f"{path} has 16-bit colour or alpha, and {fault}; if it has fewer bits, save it as plain 16-bit gray and "
            "give those with --depth, or else give --depth 16 (depth=16 in Python) to take it as it is"
        )


def _declared_bits(picture: Image.Image, layout: object, high: float) -> int | None:
    if _maxval(picture, layout) not in (None, _WHITE):
        return 16  # Pillow has stretched the samples already
    tags = tags_of(picture)
    if tags.get(Tag.BitsPerSample) == (12,):
        return 12
    # Some programs put the brightest sample here, and some leave a stale value. Neither is a depth.
    most = np.max(tags.get(Tag.MaxSampleValue, 0))
    return next((bits for bits in range(8, 16) if most == 2**bits - 1 >= high), None)


def _maxval(picture: Image.Image, layout: object) -> int | None:
    return layout[-1] if picture.format == "PPM" and isinstance(layout, tuple) else None


def _is_widened(samples: Array) -> bool:
    """Whether these are 8-bit pixels spread over the whole range, so that a dark picture is truly dark."""
    steps = samples / 257
    return np.allclose(steps, np.rint(steps), rtol=1e-6, atol=0)
