"""Measuring how well a memory restores its own images."""

import bisect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from ..model import damage
from ..model.arrays import Array, Levels, Mask, generator
from ..model.errors import check_range
from ..model.progress import activity
from .memory import ImageMemory

# Takes images, levels and a seed; gives the probes and what is known of them.
Damage = Callable[[Levels, int, np.random.Generator], tuple[Levels, Mask | None]]

_TOLERANCE_SIGMAS = (0.3, 0.6, 1.0, 1.7, 2.5, 3.4, 5.0)
_TOLERANCE_NEURONS = 2**19  # in all probes of one trial


def _unmasked(
    spoil: Callable[..., Levels], amount: float, images: Levels, levels: int, rng: Any
) -> tuple[Levels, None]:
    return spoil(images, amount, levels, seed=rng), None


def noise(sigma: float, *, truncate: bool = False) -> Damage:
    return partial(_unmasked, partial(damage.gaussian, truncate=truncate), sigma)


DAMAGES: dict[str, Damage] = {
    **{f"noise, sigma {sigma}": noise(sigma) for sigma in (1.7, 3.4, 5)},
    "30% salt and pepper": partial(_unmasked, damage.salt_and_pepper, 0.3),
    "25% blacked out": partial(_unmasked, damage.black_out, 0.25),
    "50% missing, masked": lambda images, levels, rng: damage.drop_pixels(images, 0.5, levels, seed=rng),
}


def nearest_neighbour(images: Levels, probes: Levels, known: Mask | None, power: int) -> Array:
    """The baseline: the index of the image at the least L1 or L2 distance from each probe."""
    flat, nearest = images.reshape(len(images), -1), []
    for number, probe in enumerate(probes.reshape(len(probes), -1)):
        gaps = np.maximum(flat, probe) - np.minimum(flat, probe)
        if known is not None:
            gaps *= known[number].ravel()
        terms = gaps if power == 1 else np.multiply(gaps, gaps, dtype=np.uint16)
        nearest.append(terms.sum(axis=1, dtype=np.int64).argmin())
    return np.array(nearest)


def trial(memory: ImageMemory, spoil: Damage, rng: np.random.Generator, **options: Any) -> dict[str, float]:
    """Damage each image once. Gives percentages: restored and matched, matched wrongly, and the baselines."""
    images = memory.images
    probes, known = spoil(images, memory.levels, rng)
    results = memory.recall(probes, known, **options)
    exact = np.array([np.array_equal(result.image, image) for result, image in zip(results, images, strict=True)])
    matched = np.array([result.verdict == "match" for result in results])
    second = np.array([result.smoothed for result in results])
    shares = {"restored": exact & matched, "on_first_try": exact & matched & ~second, "wrong": matched & ~exact}
    for power in (1, 2):
        shares[f"nearest_L{power}"] = (images[nearest_neighbour(images, probes, known, power)] == images).all(
            axis=(1, 2)
        )
    return {name: 100 * float(share.mean()) for name, share in shares.items()}


def mean_of(trials: Iterable[dict[str, float]]) -> dict[str, float]:
    rows = list(trials)
    return {name: round(float(np.mean([row[name] for row in rows])), 1) for name in rows[0]}


def evaluate(memory: ImageMemory, *, trials: int = 8, seed: int = 0, **options: Any) -> list[dict[str, Any]]:
    """One row for each of `DAMAGES`, the mean of `trials` trials. `options` go to `recall`."""
    check_range("trials", trials, 1, 10_000)
    rng = generator(seed)
    with activity("evaluating"):
        return [
            {"damage": name, **mean_of(trial(memory, spoil, rng, **options) for _ in range(trials))}
            for name, spoil in DAMAGES.items()
        ]


def noise_tolerance(memory: ImageMemory) -> float:
    """The strongest noise on a short scale at which nine in ten sampled images come back, or 0."""
    count = int(np.clip(_TOLERANCE_NEURONS // (memory.network.pixels * memory.network.planes), 2, 32))
    count = max(1, count // memory.contents.pictures.tiles_each)
    images = memory.images[np.linspace(0, len(memory), count, endpoint=False).astype(int)]

    def fails(sigma: float) -> bool:
        results = memory.recall(damage.gaussian(images, sigma, memory.levels))
        back = [r.verdict == "match" and np.array_equal(r.image, i) for r, i in zip(results, images, strict=True)]
        return bool(np.mean(back) < 0.9)

    with activity("trying the memory on noisy copies"):
        return (0.0, *_TOLERANCE_SIGMAS)[bisect.bisect(_TOLERANCE_SIGMAS, False, key=fails)]
