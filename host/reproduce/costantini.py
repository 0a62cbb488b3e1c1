"""The experiments of Costantini, Casali and Perfetti (2003), beside the figures that they printed."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from .. import damage, samples
from ..files.plotting import line_chart, new_figure, save_figure
from ..model import tiles
from ..model.arrays import Levels
from ..model.plasma import generate
from .method import PaperMemory, Rows, Tables, percent

# δ: the largest |w|, its bits, and the iterations.
_TABLE_1 = {
    1: (9.5, 8, 19), 10: (10, 8, 22), 20: (11.7, 8, 24), 30: (11.6, 8, 27), 40: (12.6, 8, 32), 50: (13.9, 9, 31),
    60: (16.2, 9, 35), 70: (16.2, 9, 38), 80: (17.7, 9, 47), 90: (19, 9, 50), 100: (20.5, 9, 58),
    200: (34.1, 10, 94), 300: (47.9, 10, 131),
}  # fmt: skip
_TABLE_2 = {100: (23.9, 9, 119), 250: (38.5, 10, 146), 800: (88.3, 11, 433)}
_EXAMPLE_2 = {100: "a few", 500: "about 98"}
# δ and σ: the images recalled of 32, and the most steps.
_EXAMPLE_3 = {(100, 1): (24, 56), (250, 1): (32, 7), (250, 1.7): (14, 47), (800, 1.7): (32, 10)}
_STAND_INS = ("chelsea.png", "coffee.png", "motorcycle_left.png")
_NOISES = {"rounded": False, "truncated": True}


def run(folder: Path, seed: int, quick: bool) -> Tables:
    sets = range(seed, seed + (1 if quick else 5))
    plasmas = [generate(50, (25, 25), seed=number) for number in sets]
    rows = [_learning_row([PaperMemory(images, delta) for images in plasmas], delta, _TABLE_1) for delta in _TABLE_1]
    line_chart(folder / "2003-table-1.png", rows, "delta", ["iterations", "paper_iterations"], "iterations", "Table I")
    yield f"2003, Table I: 50 generated images of 25x25 (median of {len(sets)} sets)", rows

    plasmas = [generate(32, (50, 50), seed=number) for number in sets]
    rows = []
    for delta, printed in _EXAMPLE_2.items():
        memories = [PaperMemory(images, delta) for images in plasmas]
        rows.append(
            {"delta": delta, "paper": printed}
            | {name: _share(memories, 1.5, cut, seed) for name, cut in _NOISES.items()}
        )
    yield "2003, Example 2: % of 32 generated images of 50x50 recalled at sigma 1.5", rows

    codings = {
        name: [PaperMemory(images, 500, gray=name == "gray") for images in plasmas] for name in ("gray", "binary")
    }
    rows = [
        {"sigma": sigma}
        | {
            f"{name}_{noise}": _share(memories, sigma, cut, seed)
            for noise, cut in _NOISES.items()
            for name, memories in codings.items()
        }
        for sigma in (0.5, 0.75, 1, 1.25, 1.5, 1.75, 2)
    ]
    line_chart(folder / "2003-coding.png", rows, "sigma", list(rows[0])[1:], "% recalled", "Gray against binary coding")
    yield "2003, section III: % recalled with Gray and with plain binary planes, delta 500", rows

    yield from _example_3(seed, quick)
    yield "2003, section IV: gray-level histograms, 256 levels (median of 12 images)", _histograms(folder, seed)


def _learning_row(memories: list[PaperMemory], delta: int, printed: dict[int, Any]) -> dict[str, Any]:
    largest = int(np.median([memory.learnt.weights.largest_weight for memory in memories]))
    ours = (largest / 10, largest.bit_length() + 1, int(np.median([memory.learnt.iterations for memory in memories])))
    row: dict[str, Any] = {"delta": delta}
    for name, measured, theirs in zip(("max_w", "bits", "iterations"), ours, printed[delta], strict=True):
        row |= {name: measured, f"paper_{name}": theirs}
    return row | {"converged": f"{sum(memory.converged for memory in memories)} of {len(memories)}"}


def _share(memories: list[PaperMemory], sigma: float, truncate: bool, seed: int) -> float:
    rng = np.random.default_rng(seed)
    back = [memory.recalled(damage.gaussian(memory.images, sigma, seed=rng, truncate=truncate)) for memory in memories]
    return percent(sum(back), sum(len(memory.images) for memory in memories))


def _example_3(seed: int, quick: bool) -> Tables:
    """The paper's two photographs may not be shipped, and the figures depend much on which stand in for them."""
    learning, recalling = [], []
    for pair in [samples.EXAMPLE_3, *itertools.combinations(_STAND_INS, 2)][: 1 if quick else None]:
        pictures = {"pictures": ", ".join(Path(name).stem for name in pair)}
        images = tiles.cut(samples.example_3(pair), (50, 50))
        memories = {delta: PaperMemory(images, delta) for delta in _TABLE_2}
        learning += [pictures | _learning_row([memory], delta, _TABLE_2) for delta, memory in memories.items()]
        recalling += [pictures | _recall_row(memories[delta], delta, sigma, seed) for delta, sigma in _EXAMPLE_3]
    yield "2003, Table II: two photographs as 32 tiles", learning
    yield "2003, Example 3: tiles recalled of 32, and the most steps (the limit is 64)", recalling


def _recall_row(memory: PaperMemory, delta: int, sigma: float, seed: int) -> dict[str, Any]:
    recalled, most_steps = _EXAMPLE_3[delta, sigma]
    row = {"delta": delta, "sigma": sigma, "paper": recalled, "paper_steps": most_steps}
    for name, truncate in _NOISES.items():
        final, steps = memory.recall(damage.gaussian(memory.images, sigma, seed=seed, truncate=truncate))
        row |= {name: int((final == memory.images).all(axis=(1, 2)).sum()), f"{name}_steps": int(steps.max())}
    return row


def _histograms(folder: Path, seed: int) -> Rows:
    size = (200, 200)
    kinds: dict[str, Levels] = {
        "plain plasma": generate(12, size, 256, seed=seed, holes=0),
        "plasma with holes": generate(12, size, 256, seed=seed),
        "photograph": np.stack([samples.photograph(name, size, 256) for name in samples.HELD_OUT + samples.TUNING]),
    }
    figure, (upper, lower) = new_figure(2, len(kinds))
    rows = []
    for (name, images), picture, bars in zip(kinds.items(), upper, lower, strict=True):
        shares = np.array([np.bincount(image.ravel(), minlength=256) / image.size for image in images])
        picture.imshow(images[0], cmap="gray", vmin=0, vmax=255)
        picture.set(title=name, xticks=[], yticks=[])
        bars.stairs(shares[0], fill=True)
        entropy = -(shares * np.log2(np.maximum(shares, 1e-12))).sum(axis=1)
        figures = {
            "entropy_bits": entropy,
            "tallest_level_percent": 100 * shares.max(axis=1),
            "spread": images.std(axis=(1, 2)),
        }
        rows.append({"images": name} | {key: round(float(np.median(values)), 1) for key, values in figures.items()})
    save_figure(figure, folder / "2003-histograms.png")
    return rows
