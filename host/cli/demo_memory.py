"""The 2003 paper's Example 3, on the `ulx3s` core."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import damage, samples
from ..boards.presets import PRESETS
from ..files.drawing import Cell, write_sheet
from ..files.images import to_pixels
from ..memory import ImageMemory, Recalled
from ..model import tiles
from ..model.arrays import Levels, Mask
from ..model.errors import GraymemError
from ..reproduce.method import PaperMemory
from .common import note, report

_PRESET, _SIGMA, _PAPER_DELTA = "ulx3s", 1.7, 800
_TILE, _GRID = (50, 50), (4, 4)


def show(arguments: Namespace, output: Path) -> None:
    pictures = samples.example_3()
    probes = damage.gaussian(pictures, _SIGMA, seed=arguments.seed)
    where = {"on": arguments.on, "preset": _PRESET}

    note(f"storing two photographs as 32 tiles, on {arguments.on} ({_PRESET})")
    memory = ImageMemory.learn(pictures, names=samples.EXAMPLE_3, tile=_TILE, **where)
    note(f"restoring them from noise of sigma {_SIGMA}")
    parts = [part for result in memory.recall(probes, **where) for part in result.tiles]
    _check_against_model(parts, [part for result in memory.recall(probes) for part in result.tiles])

    originals, restored = tiles.cut(pictures, _TILE), np.array([part.image for part in parts])
    back = (restored == originals).all(axis=(1, 2)) & [part.verdict == "match" for part in parts]
    by_paper, _ = PaperMemory(originals, _PAPER_DELTA).recall(tiles.cut(probes, _TILE))
    back_by_paper = (by_paper == originals).all(axis=(1, 2))
    ours = _marked(restored, back, "graymem"), _marked(by_paper, back_by_paper, "the paper's method")
    given = [
        [(to_pixels(image, 16), title) for image in images]
        for images, title in ((pictures, "stored"), (probes, "damaged"))
    ]
    write_sheet(output, list(zip(*given, *ours, strict=True)), side=200)

    second_tries = sum(part.cued for part in parts)
    record = {"picture": str(output), "iterations": memory.iterations, "tiles": len(parts), "restored": int(back.sum())}
    record |= {"second_tries": second_tries, "restored_by_paper": int(back_by_paper.sum())}
    lines = [
        f"restored {back.sum()} of {len(parts)} tiles exactly, {second_tries} of them on a second try; "
        f"the paper's method restores {back_by_paper.sum()}"
    ]
    if memory.cycles is not None:
        median, clock = int(np.median([part.cycles for part in parts])), PRESETS[_PRESET].clock_mhz
        record |= {"learn_cycles": memory.cycles, "cycles": median}
        lines.append(f"learning took {memory.cycles:,} cycles: {memory.cycles / clock / 1e3:.1f} ms at {clock} MHz")
        lines.append(f"the median tile took {median:,} cycles: {median / clock:.0f} microseconds")
        lines.append("every counter, pixel and step count equals the model's")
    report(arguments, record, *lines, f"wrote {output}")


def _check_against_model(results: Sequence[Recalled], expected: Sequence[Recalled]) -> None:
    for number, (ours, model) in enumerate(zip(results, expected, strict=True)):
        if (ours.steps, ours.candidate, ours.lead) != (model.steps, model.candidate, model.lead) or (
            ours.image != model.image
        ).any():
            raise GraymemError(f"the gateware and the model disagree on tile {number}")


def _marked(parts: Levels, back: Mask, title: str) -> list[Cell]:
    """The tiles put together, with a red frame round each that did not come back."""
    colour = np.repeat(to_pixels(parts, 16)[None], 3, axis=0)
    border = ~np.pad(np.ones((_TILE[1] - 2, _TILE[0] - 2), bool), 1)
    for channel, value in zip(colour, (214, 40, 40), strict=True):
        channel[~back[:, None, None] & border] = value
    pictures = np.stack([tiles.join(channel, _GRID) for channel in colour], axis=-1)
    counts = back.reshape(len(pictures), -1)
    return [(picture, f"{title}: {row.sum()} of {len(row)}") for picture, row in zip(pictures, counts, strict=True)]
