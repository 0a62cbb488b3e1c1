"""graymem's own recall and verdicts, on pictures that no default was tuned on."""

import string
from pathlib import Path
from typing import Any

import numpy as np

from .. import samples
from ..images import to_levels
from ..memory import ImageMemory
from ..memory.evaluation import DAMAGES, mean_of, noise, trial
from ..memory.storing import contradictions
from ..model import damage, tiles
from ..model.arrays import Levels
from ..model.config import Network
from ..model.weights import to_patterns
from ..plotting import bar_chart
from .method import Rows, Tables, percent

_EVERY_DAMAGE = [*DAMAGES.values(), *map(noise, (0.5, 8, 12, 30))]


def run(folder: Path, seed: int, quick: bool) -> Tables:
    rng, count = np.random.default_rng(seed), 1 if quick else 16
    photographs = {
        levels: [ImageMemory.learn(samples.photographs(32, (50, 50), levels, seed=rng), levels) for _ in range(count)]
        for levels in (16, 256)
    }
    for levels, memories in photographs.items():
        rows = [{"damage": name, **mean_of(trial(m, spoil, rng) for m in memories)} for name, spoil in DAMAGES.items()]
        title = f"32 photographs of 50x50, {levels} levels"
        bar_chart(folder / f"recall-{levels}.png", rows, "damage", ["restored", "nearest_L1", "nearest_L2"], title)
        yield f"Recall, %: {title} ({count} sets)", rows

    hard = {name: ImageMemory.learn(images) for name, images in hard_sets((11,) if quick else (11, 50, 200)).items()}
    cases = [("photographs, 50x50", photographs[16][:8], 5.0)]
    cases += [(name, [memory] * max(1, count // 2), 1.7) for name, memory in hard.items() if "200" not in name]
    yield "Ways to start, % restored", [_starts(*case, rng) for case in cases]

    groups = {"photographs, 50x50": photographs[16]}
    groups |= {name: [memory] * (1 if "200" in name else count) for name, memory in hard.items()}
    yield (
        "Matches to the wrong image, under every damage and noise up to sigma 30",
        [_wrong(*group, rng) for group in groups.items()],
    )

    strangers = {
        f"unrelated photographs, {side}x{side}": [_unrelated(side, rng) for _ in range(count)] for side in (11, 25, 50)
    }
    yield (
        "Pictures never stored, %",
        [_strangers(name, pairs, rng) for name, pairs in (strangers | _look_alikes()).items()],
    )
    yield (
        "The gateware's reject threshold, %: 32 photographs of 50x50",
        _thresholds(strangers["unrelated photographs, 50x50"], rng),
    )


def hard_sets(sides: tuple[int, ...]) -> dict[str, Levels]:
    sets = {}
    for side in sides:
        size = (side, side)
        sets[f"glyphs, {side}x{side}"] = samples.glyphs(string.ascii_uppercase, size)
        smooth = tiles.cut(samples.photograph("cell.png", (4 * side, 4 * side))[None], size)
        # Small flat tiles may be a single bit apart, and no weights can hold such a pair.
        (patterns,) = to_patterns(smooth, Network(width=side, height=side))
        sets[f"smooth tiles, {side}x{side}"] = np.delete(smooth, contradictions(patterns)[:, 1], axis=0)
        sets[f"video frames, {side}x{side}"] = samples.video_frames(16, size)
    return sets


def _starts(name: str, memories: list[ImageMemory], sigma: float, rng: np.random.Generator) -> dict[str, Any]:
    seed = int(rng.integers(2**32))
    flat, graded = (
        mean_of(
            trial(memory, noise(sigma), np.random.default_rng(seed + n), graded=graded)
            for n, memory in enumerate(memories)
        )
        for graded in (False, True)
    )
    row = {"images": name, "sigma": sigma, "one_run": flat["on_first_try"], "graded": graded["on_first_try"]}
    return row | {
        "retry": flat["restored"],
        "both": graded["restored"],
        "nearest_L1": flat["nearest_L1"],
        "nearest_L2": flat["nearest_L2"],
    }


def _wrong(name: str, memories: list[ImageMemory], rng: np.random.Generator) -> dict[str, Any]:
    rates = [mean_of(trial(memory, spoil, rng) for memory in memories)["wrong"] for spoil in _EVERY_DAMAGE]
    probes = len(_EVERY_DAMAGE) * sum(map(len, memories))
    return {
        "images": name,
        "probes": probes,
        "wrong_percent": round(float(np.mean(rates)), 2),
        "worst_damage_percent": max(rates),
    }


def _unrelated(side: int, rng: np.random.Generator) -> tuple[Levels, Levels]:
    sources = list(rng.permutation(samples.HELD_OUT))
    stored, others = (
        samples.photographs(32, (side, side), seed=rng, sources=half) for half in (sources[:3], sources[3:])
    )
    return stored, others


def _look_alikes() -> dict[str, list[tuple[Levels, Levels]]]:
    faces = to_levels(np.load(samples.sample_path("lfw_subset.npy"))[:100] * 255, 16)
    sets = {"other faces, 25x25": [(faces[:50], faces[50:]), (faces[50:], faces[:50])]}
    for side in (11, 50):
        even, odd = (samples.glyphs(digits, (side, side)) for digits in ("02468", "13579"))
        sets[f"other digits, {side}x{side}"] = [(even, odd), (odd, even)]
    return sets


def _strangers(name: str, pairs: list[tuple[Levels, Levels]], rng: np.random.Generator) -> dict[str, Any]:
    """Each stranger comes clean, and again with noise."""
    results = []
    for stored, others in pairs:
        results += ImageMemory.learn(stored).recall(np.concatenate([others, damage.gaussian(others, 1.7, seed=rng)]))
    settled, matched = sum(r.candidate is not None for r in results), sum(r.verdict == "match" for r in results)
    return {
        "probes": name,
        "count": len(results),
        "settled_on_one": percent(settled, len(results)),
        "called_match": percent(matched, len(results)),
    }


def _thresholds(pairs: list[tuple[Levels, Levels]], rng: np.random.Generator) -> Rows:
    """The share accepted by `lead` alone, as a core with no host decides."""
    leads: dict[str, list[int]] = {}
    for stored, others in pairs:
        memory = ImageMemory.learn(stored)
        for number, (name, spoil) in enumerate([*DAMAGES.items(), ("strangers", noise(0))]):
            results = memory.recall(*spoil(others if number == len(DAMAGES) else stored, 16, rng), retry=False)
            wanted = [
                r.candidate is not None and (name == "strangers" or r.candidate == own) for own, r in enumerate(results)
            ]
            leads.setdefault(name, []).extend(
                r.lead if counts else -1 for r, counts in zip(results, wanted, strict=True)
            )
    full = memory.network.one * memory.network.neurons
    return [
        {"threshold": int(share * full), "of_full_overlap": share}
        | {
            name: percent(np.count_nonzero(np.array(values) >= int(share * full)), len(values))
            for name, values in leads.items()
        }
        for share in (0, 0.02, 0.05, 0.1, 0.15, 0.2)
    ]
