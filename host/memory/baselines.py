"""What else someone might use to name a probe. Each gives the index of its best stored image, and no verdict."""

from collections.abc import Callable

import numpy as np

from ..model.arrays import Array, Levels, Mask
from ..model.evidence.by_levels import distances

_HOPFIELD_BETA, _HOPFIELD_STEPS = 300, 3

Baseline = Callable[[Levels, Levels, Mask | None], Array]


def nearest_l1(images: Levels, probes: Levels, known: Mask | None) -> Array:
    masks = [None] * len(probes) if known is None else known
    return np.array([distances(probe, mask, images).argmin() for probe, mask in zip(probes, masks, strict=True)])


def nearest_l2(images: Levels, probes: Levels, known: Mask | None) -> Array:
    stored, asked, seen = _rows(images, probes, known)
    return np.asarray((seen @ (stored**2).T - 2 * asked @ stored.T).argmin(axis=1))


def correlation(images: Levels, probes: Levels, known: Mask | None) -> Array:
    """Normalised correlation over the known pixels."""
    stored, asked, seen = _rows(images, probes, known)
    count, sums = np.maximum(seen.sum(axis=1, keepdims=True), 1), seen @ stored.T
    covariance = asked @ stored.T - asked.sum(axis=1, keepdims=True) * sums / count
    variance = seen @ (stored**2).T - sums**2 / count
    return np.asarray((covariance / np.sqrt(np.maximum(variance, 1e-9))).argmax(axis=1))


def hopfield(images: Levels, probes: Levels, known: Mask | None) -> Array:
    """A modern Hopfield network: a few softmax updates, with patterns and states of length one."""
    stored, states, seen = _rows(images, probes, known)
    lengths = np.sqrt(np.maximum((stored**2).sum(axis=1), 1e-9))
    for _ in range(_HOPFIELD_STEPS):
        states_lengths = np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-9)
        cosines = states @ stored.T / states_lengths / np.sqrt(np.maximum(seen @ (stored**2).T, 1e-9))
        attention = np.exp(_HOPFIELD_BETA * (cosines - cosines.max(axis=1, keepdims=True)))
        states, seen = attention / lengths @ stored, np.ones_like(seen[:1])
    return np.asarray(attention.argmax(axis=1))


BASELINES: dict[str, Baseline] = {
    "nearest_L1": nearest_l1,
    "nearest_L2": nearest_l2,
    "correlation": correlation,
    "hopfield": hopfield,
}


def _rows(images: Levels, probes: Levels, known: Mask | None) -> tuple[Array, Array, Array]:
    """The images, the probes with zero where unknown, and where they are known: one row for all, or one each."""
    stored, asked = (values.reshape(len(values), -1).astype(np.float64) for values in (images, probes))
    seen = np.ones((1, stored.shape[1])) if known is None else known.reshape(asked.shape).astype(np.float64)
    return stored, asked * seen, seen
