"""Sums over square neighbourhoods."""

import numpy as np

from .arrays import Array


def box_sum(values: Array, side: int) -> Array:
    """Sums over every square that fits in the last two axes, in the type of `values`."""
    rows, columns = (length - side + 1 for length in values.shape[-2:])
    down = values[..., :rows, :].copy()
    for start in range(1, side):
        down += values[..., start : start + rows, :]
    total = down[..., :columns].copy()
    for start in range(1, side):
        total += down[..., start : start + columns]
    return total


def neighbourhood_sum(values: Array) -> Array:
    """Each pixel with its eight neighbours; beyond the edge there is nothing."""
    padded = np.zeros((*values.shape[:-2], values.shape[-2] + 2, values.shape[-1] + 2), np.int16)
    padded[..., 1:-1, 1:-1] = values
    return box_sum(padded, 3)
