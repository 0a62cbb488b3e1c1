"""Sheets of captioned pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..model.arrays import Array, Levels
from ..model.errors import GraymemError
from ..model.gray import from_planes
from .images import to_pixels
from .names import printable
from .output import PathLike, replacing

# 8-bit pixels, and a caption. A caption that starts with "!" marks a failure.
Cell = tuple[Levels, str]

_GAP, _CAPTION, _ALARM = 8, 18, "#d62828"
_STEPS_SHOWN = 12


def check_sheet(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".png":
        raise GraymemError(f"cannot draw {path}; end its name in .png")


def write_sheet(path: PathLike, rows: Sequence[Sequence[Cell]], side: int = 150) -> None:
    """Cells are scaled so that their longer side is about `side`: by a whole factor, if that enlarges them."""
    check_sheet(path)
    height, width = rows[0][0][0].shape
    scale = side // max(width, height) or side / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    pitch = max(size[0], side * 2 // 3) + _GAP, size[1] + _CAPTION + _GAP
    sheet = Image.new("RGB", (pitch[0] * max(map(len, rows)) + _GAP, pitch[1] * len(rows) + _GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for row, cells in enumerate(rows):
        for column, (pixels, caption) in enumerate(cells):
            left, top = _GAP + column * pitch[0], _GAP + row * pitch[1]
            sheet.paste(Image.fromarray(pixels).resize(size, Image.Resampling.BOX), (left, top + _CAPTION))
            text = printable(" ".join(caption.removeprefix("!").split()))[:200]
            while len(text) > 4 and font.getlength(text) > pitch[0] - _GAP / 2:
                text = text[:-4] + "..."
            pen.text((left, top), text, _ALARM if caption.startswith("!") else "black", font)
    with replacing(path) as file:
        sheet.save(file, "PNG")


def contact_sheet(path: PathLike, images: Levels, names: Sequence[str], levels: int) -> None:
    cells = [(to_pixels(image, levels), f" {name}") for image, name in zip(images, names, strict=True)]
    across = max(min(len(cells), 4), round(len(cells) ** 0.5 * 1.3))
    write_sheet(path, [cells[start : start + across] for start in range(0, len(cells), across)], side=120)


def trajectory_sheet(path: PathLike, trajectory: Array, one: int) -> None:
    """A row for each step: the image as read, then each plane's state, from black at -1 to white at +1."""
    last, planes = len(trajectory) - 1, trajectory.shape[1]
    rows = []
    for step in sorted({*range(min(last, _STEPS_SHOWN - 2) + 1), max(last - 1, 0), last}):
        states = trajectory[step]
        image = from_planes(states.reshape(planes, -1)).reshape(states.shape[1:])
        shades = np.rint((states / one + 1) * 127.5).astype(np.uint8)
        cells = [(shades[plane], f"plane {plane}") for plane in reversed(range(planes))]
        rows.append([(to_pixels(image, 1 << planes), f"step {step}" if step else "probe"), *cells])
    write_sheet(path, rows)
