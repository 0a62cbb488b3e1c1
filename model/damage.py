"""Ways to spoil an image, or a stack of images. All are seeded."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Levels, Mask, Seed, as_levels, generator
from .errors import GraymemError


def gaussian(images: ArrayLike, sigma: float, levels: int = 16, *, seed: Seed = 0, truncate: bool = False) -> Levels:
    """Add noise of `sigma` sixteenths of full scale, rounded to whole levels or truncated toward zero."""
    if not 0 <= sigma < math.inf:
        raise GraymemError(f"sigma must be zero or more, not {sigma}")
    clean = as_levels(images, levels, "the image")
    noise = generator(seed).normal(0, sigma * levels / 16, clean.shape)
    return np.clip(clean + (np.trunc if truncate else np.rint)(noise), 0, levels - 1).astype(np.uint8)


def salt_and_pepper(images: ArrayLike, share: float, levels: int = 16, *, seed: Seed = 0) -> Levels:
    """Turn `share` of the pixels black or white."""
    _check_share(share)
    clean = as_levels(images, levels, "the image")
    draw = generator(seed).random(clean.shape)
    return np.where(draw < share, (draw < share / 2) * (levels - 1), clean).astype(np.uint8)


def black_out(images: ArrayLike, share: float, levels: int = 16, *, seed: Seed = 0) -> Levels:
    """Black out a rectangle of the image's own shape and `share` of its area, at a random place."""
    _check_share(share)
    spoilt = as_levels(images, levels, "the image").copy()
    rng = generator(seed)
    height, width = spoilt.shape[-2:]
    rows, columns = round(height * math.sqrt(share)), round(width * math.sqrt(share))
    for image in spoilt.reshape(-1, height, width):
        top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
        image[top : top + rows, left : left + columns] = 0
    return spoilt


def drop_pixels(images: ArrayLike, share: float, levels: int = 16, *, seed: Seed = 0) -> tuple[Levels, Mask]:
    """Lose `share` of the pixels. Gives the images, black where lost, and the mask of what is still known."""
    _check_share(share)
    clean = as_levels(images, levels, "the image")
    known = generator(seed).random(clean.shape) >= share
    return clean * known, known


def _check_share(share: float) -> None:
    if not 0 <= share <= 1:
        raise GraymemError(f"a share of the image is from 0 to 1, such as 0.3 for 30%, not {share}")
