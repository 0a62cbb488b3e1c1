"""Cutting large pictures into tiles and putting them together again, as in the 2003 paper's Example 3."""

import numpy as np

from .arrays import Array
from .errors import GraymemError


def tile_grid(size: tuple[int, int], tile: tuple[int, int]) -> tuple[int, int]:
    """Tiles across and down."""
    if min(tile) < 1 or size[0] % tile[0] or size[1] % tile[1]:
        raise GraymemError(
            f"tiles of {tile[0]}x{tile[1]} do not divide {size[0]}x{size[1]}; choose a size that they divide"
        )
    return size[0] // tile[0], size[1] // tile[1]


def cut(pictures: Array, tile: tuple[int, int]) -> Array:
    """(pictures, height, width) as (tiles, tile height, tile width): picture by picture, row by row."""
    across, down = tile_grid((pictures.shape[2], pictures.shape[1]), tile)
    return pictures.reshape(-1, down, tile[1], across, tile[0]).swapaxes(2, 3).reshape(-1, tile[1], tile[0])


def join(tiles: Array, grid: tuple[int, int]) -> Array:
    """The inverse of `cut`, for a `grid` of tiles across and down."""
    _, height, width = np.shape(tiles)
    rows = np.reshape(tiles, (-1, grid[1], grid[0], height, width)).swapaxes(2, 3)
    return rows.reshape(-1, grid[1] * height, grid[0] * width)
