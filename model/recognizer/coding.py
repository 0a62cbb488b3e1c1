"""Equations (4), (5), (9) and (10): from a field to a code with a constant number of ones.

A *code* is one symbol for each hypercolumn, in row-major order. It stands for the paper's pattern vector, which
`expand` gives.
"""

from functools import cache

import numpy as np

from ..arrays import Array, Levels, Mask
from .config import Encoding
from .mapping import map_frames
from .regularisation import regularise

_PIXELS_AT_ONCE = 2**18  # keeps the windows of a batch in the processor's cache


def winners(field: Array) -> tuple[Array, Array]:
    """M of equation (10): each hypercolumn's orientation and amplitude. Of equal filters, the lowest wins."""
    frames, filters = field.shape[:2]
    flat = field.reshape(frames, filters, -1)
    # One maximum over amplitude, precedence and sign, packed in that order, is far quicker than argmax.
    best = (np.abs(flat) << 5 | _precedence(filters) | (flat < 0)).max(axis=1)
    return 15 - (best >> 1 & 15) + (best & 1) * filters, best >> 5


def select(orientations: Array, amplitudes: Array, encoding: Encoding) -> Levels:
    """G of equation (10): the strongest hypercolumns get the highest levels. Of equals, the first goes first."""
    order = np.argsort(-amplitudes, axis=1, kind="stable")
    levels = np.empty(order.shape, np.uint8)
    levels[np.arange(len(order))[:, None], order] = _level_by_rank(encoding)
    codes: Levels = (levels * encoding.orientations + orientations.astype(np.uint8)) * (levels > 0)
    return codes


def encode(frames: Levels, encoding: Encoding) -> Levels:
    """(frames, hypercolumns): the whole way from pixels to codes."""
    codes = np.empty((len(frames), encoding.hypercolumns), np.uint8)
    batch = max(1, _PIXELS_AT_ONCE // encoding.pixels)
    for first in range(0, len(frames), batch):
        field = regularise(map_frames(frames[first : first + batch], encoding), encoding)
        codes[first : first + batch] = select(*winners(field), encoding)
    return codes


@cache
def symbol_ones(encoding: Encoding) -> Mask:
    """(symbols, orientations): the bits that each symbol stands for. A level adds a one on each side."""
    levels, orientations = np.divmod(np.arange(encoding.symbols)[:, None], encoding.orientations)
    turn = (np.arange(encoding.orientations) - orientations) % encoding.orientations
    ones: Mask = (levels > 0) & (np.minimum(turn, encoding.orientations - turn) < encoding.fuzziness + levels)
    ones.flags.writeable = False
    return ones


@cache
def symbol_overlaps(encoding: Encoding) -> Levels:
    """(symbols, symbols): how many ones two symbols have in common."""
    ones = symbol_ones(encoding).astype(np.uint8)
    overlaps: Levels = ones @ ones.T
    overlaps.flags.writeable = False
    return overlaps


def expand(codes: Levels, encoding: Encoding) -> Mask:
    """The paper's pattern vectors p, in the order of equation (3)."""
    return symbol_ones(encoding)[codes].reshape(*codes.shape[:-1], encoding.bits)


def well_formed(codes: Array, encoding: Encoding) -> bool:
    """Whether `select` could have made these codes."""
    if codes.dtype != np.uint8 or codes.shape[1:] != (encoding.hypercolumns,):
        return False
    at_least = [1, *range(encoding.orientations, encoding.symbols + 1, encoding.orientations)]
    counts = [encoding.coded, *encoding.quotas, 0]
    return all(
        ((codes >= low).sum(axis=1) == count).all() for low, count in zip(at_least, counts, strict=True)
    )


@cache
def _precedence(filters: int) -> Array:
    return (15 - np.arange(filters, dtype=np.int16)[:, None]) << 1


@cache
def _level_by_rank(encoding: Encoding) -> Array:
    return (np.arange(encoding.hypercolumns)[:, None] < encoding.quotas).sum(axis=1, dtype=np.uint8)  # type: ignore[no-any-return]
