"""The 2003 paper's test images (section IV): plasmas seen through holes in other plasmas."""

import numpy as np

from .arrays import Array, Levels, Seed, generator
from .errors import check_range
from .gray import planes_for


def plasma(width: int, height: int, rng: np.random.Generator, roughness: float = 1.0) -> Array:
    """Random midpoint displacement: brightness in 0..1, displaced in proportion to each segment's length."""
    field = rng.random((2, 2))
    reach = roughness / 2
    while len(field) < max(width, height):
        finer = np.empty((2 * len(field) - 1,) * 2)
        finer[::2, ::2] = field
        across, down, centres = finer[::2, 1::2], finer[1::2, ::2], finer[1::2, 1::2]
        across[:] = (field[:, :-1] + field[:, 1:]) / 2 + rng.uniform(-reach, reach, across.shape)
        down[:] = (field[:-1] + field[1:]) / 2 + rng.uniform(-reach, reach, down.shape)
        around = (across[:-1] + across[1:] + down[:, :-1] + down[:, 1:]) / 4
        centres[:] = around + rng.uniform(-reach, reach, centres.shape)
        field, reach = finer, reach / 2
    rows, columns = (np.rint(np.linspace(0, len(field) - 1, side)).astype(int) for side in (height, width))
    return np.asarray(np.clip(field[np.ix_(rows, columns)], 0, 1))


def generate(count: int, size: tuple[int, int], levels: int = 16, *, seed: Seed = 0, holes: int = 3) -> Levels:
    """(count, height, width) images of `size` = (width, height), each `holes + 1` plasmas deep."""
    planes_for(levels)
    check_range("count", count, 1, 2**20)
    for side in size:
        check_range("a side", side, 1, 4097)
    rng = generator(seed)
    images = np.empty((count, size[1], size[0]), np.uint8)
    for image in images:
        scene = plasma(*size, rng)
        for _ in range(holes):
            cover = plasma(*size, rng)
            scene = np.where(cover < np.quantile(cover, rng.uniform(0.3, 0.7)), scene, cover)
            # The threshold leaves only the bright part of a cover, so every other one is a negative.
            scene = 1 - scene
        image[:] = np.minimum(scene * levels, levels - 1)
    return images
