"""Drawn pictures that share a layout, which is what most often makes a stranger pass for a stored image."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..model.arrays import Levels, Seed, generator

_SHEET = 400  # the side at which documents are drawn


def _border(pen: ImageDraw.ImageDraw, side: int) -> None:
    pen.rectangle((0, 0, side - 1, side - 1), outline="white", width=side // 20)


def _bars(pen: ImageDraw.ImageDraw, side: int) -> None:
    for top in (0, side - side // 8):
        pen.rectangle((0, top, side, top + side // 8 - 1), "black")


def _mask(pen: ImageDraw.ImageDraw, side: int) -> None:
    pen.ellipse((-side // 2, -side // 2, side + side // 2, side + side // 2), outline="black", width=side // 2)


def _watermark(pen: ImageDraw.ImageDraw, side: int) -> None:
    pen.text(
        (side / 2, side / 2), "SAMPLE", (255, 255, 255, 160), ImageFont.load_default(side // 4), "mm", stroke_width=1
    )


def _caption(pen: ImageDraw.ImageDraw, side: int) -> None:
    pen.rectangle((0, side * 0.82, side, side), (48, 48, 48))
    pen.text((side / 2, side * 0.91), "Camera 4 live", (224, 224, 224), ImageFont.load_default(side // 7), "mm")


OVERLAYS: dict[str, Callable[[ImageDraw.ImageDraw, int], None]] = {
    "border": _border,
    "bars": _bars,
    "mask": _mask,
    "watermark": _watermark,
    "caption": _caption,
}


def overlaid(pictures: Levels, overlay: str) -> Levels:
    """Square pictures of 0..255, all under the same one of `OVERLAYS`."""
    layer = Image.new("RGBA", pictures.shape[1:])
    OVERLAYS[overlay](ImageDraw.Draw(layer), layer.width)
    return np.stack(
        [
            np.asarray(Image.alpha_composite(Image.fromarray(one).convert("RGBA"), layer).convert("L"))
            for one in pictures
        ]
    )


def _words(rng: np.random.Generator, least: int, most: int) -> str:
    return "".join(rng.choice(list("etaoinshrdlucmwfg    "), rng.integers(least, most))).strip()


def _page(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    for top in range(30, _SHEET - 30, 15):
        pen.text((30, top), _words(rng, 64 if rng.random() > 0.15 else 5, 65), 0, font_size=12)


def _form(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    pen.text((30, 16), "APPLICATION FORM", 0, font_size=30)
    for row, label in enumerate(("Name", "Street", "Town", "Country", "Trade", "Remarks")):
        top = 72 + 53 * row
        pen.text((20, top + 8), label, 0, font_size=20)
        pen.rectangle((115, top, 380, top + 40), outline=0, width=2)
        pen.text((124, top + 8), _words(rng, 5, 24), 40, font_size=20)


def _app(pen: ImageDraw.ImageDraw, rng: np.random.Generator) -> None:
    pen.rectangle((0, 0, _SHEET, 44), 60)
    pen.text((14, 10), "Mail    File   Edit   View", 255, font_size=20)
    pen.rectangle((0, 45, 104, _SHEET), 205)
    for row, label in enumerate(("Inbox", "Drafts", "Sent", "Archive", "Junk", "Bin")):
        pen.text((12, 62 + 40 * row), label, 30, font_size=20)
    for top in range(56, _SHEET - 40, 48):
        pen.ellipse((116, top, 148, top + 32), int(rng.integers(60, 200)))
        pen.text((158, top + 6), _words(rng, 5, 26), 20, font_size=17)
        pen.line((112, top + 40, _SHEET, top + 40), 170)


DOCUMENTS = {"form": _form, "page of text": _page, "app": _app}


def documents(count: int, kind: str, *, seed: Seed = 0) -> Levels:
    """Square pictures of 0..255: one of `DOCUMENTS`, each filled with other random words."""
    rng, sheets = generator(seed), [Image.new("L", (_SHEET, _SHEET), "white") for _ in range(count)]
    for sheet in sheets:
        DOCUMENTS[kind](ImageDraw.Draw(sheet), rng)
    return np.array(sheets)
