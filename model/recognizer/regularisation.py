"""Equation (2): neighbours along an edge support like orientations and inhibit orthogonal ones."""

from functools import cache

import numpy as np

from ..arrays import Array
from .config import Encoding
from .mapping import angles

WEIGHT_SHIFT = 6


@cache
def neighbour_weights(encoding: Encoding) -> Array:
    """(filters, 3, 3): the paper's W around a cell's own weight. They add up to 64, so nothing overflows."""
    y, x = np.mgrid[-1:2, -1:2]
    along_edge = np.abs(np.sin(np.arctan2(y, x) - angles(encoding)[:, None, None]))
    shares = along_edge**encoding.anisotropy
    shares[:, 1, 1] = 0
    shares *= encoding.strength / 16 / shares.sum(axis=(1, 2), keepdims=True)
    # The slack keeps a share that is exactly a whole number from falling short of it by rounding.
    weights: Array = np.floor(shares * (1 << WEIGHT_SHIFT) + 1e-9).astype(np.int16)
    weights[:, 1, 1] = (1 << WEIGHT_SHIFT) - weights.sum(axis=(1, 2))
    weights.flags.writeable = False
    return weights


def regularise_once(field: Array, encoding: Encoding) -> Array:
    """Past the border, the outermost hypercolumns stand in for the missing neighbours."""
    around = np.pad(field, [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
    support, rivalry = np.zeros_like(field), np.zeros_like(field)
    for y, x in np.ndindex(3, 3):
        neighbours = around[:, :, y : y + encoding.rows, x : x + encoding.columns]
        weights = neighbour_weights(encoding)[:, y, x, None, None]
        support += weights * neighbours
        if (y, x) != (1, 1):
            rivalry += weights * np.abs(np.roll(neighbours, encoding.filters // 2, axis=1))
    regularised: Array = np.sign(support) * (np.maximum(np.abs(support) - rivalry, 0) >> WEIGHT_SHIFT)
    return regularised


def regularise(field: Array, encoding: Encoding) -> Array:
    for _ in range(encoding.steps):
        field = regularise_once(field, encoding)
    return field
