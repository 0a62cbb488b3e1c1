"""Equations (4), (5), (9) and (10): from a field to a code with a constant number of ones.

A *code* is one symbol for each hypercolumn, in row-major order. It stands for the paper's pattern vector,
which `expand` gives.
"""

from functools import cache
from typing import Any

import numpy as np

from ..arrays import Array, Levels, Mask
from .config import ACTIVITY_BITS, Encoding
from .mapping import map_frames
from .regularisation import regularise

_PIXELS_AT_ONCE = 2**17  # of windows, so that they stay in the processor's cache
_TAG_BITS = 5


def winners(field: Array) -> tuple[Levels, Array]:
    """M of equation (10): each hypercolumn's orientation and amplitude. Of equal filters, the lowest wins."""
    frames, filters = field.shape[:2]
    offsets, keys, orientations = _contest(filters)
    best = np.maximum.reduce(keys.take(field.reshape(frames, filters, -1) + offsets), axis=1)
    return orientations.take(best), best >> _TAG_BITS


def scatter(place: Any) -> Any:
    """Seven times, without a multiplier, for arrays and signals alike."""
    return (place << 3) - place


@cache
def blank_orientations(encoding: Encoding) -> Levels:
    """The paper's random surplus: the ones of blank hypercolumns are scattered, to favour no image."""
    return np.asarray(scatter(np.arange(encoding.hypercolumns)) % encoding.orientations, np.uint8)


def select(orientations: Levels, amplitudes: Array, encoding: Encoding) -> Levels:
    """G of equation (10): the strongest hypercolumns get the highest levels. Ties go to the first."""
    orientations = np.where(amplitudes, orientations, blank_orientations(encoding))
    strongest = (~amplitudes).argsort(kind="stable")[:, : encoding.coded]
    codes, levels = np.zeros(orientations.shape, np.uint8), _level_by_rank(encoding)
    for frame in range(len(codes)):
        codes[frame].put(strongest[frame], orientations[frame].take(strongest[frame]) + levels)
    return codes


def encode(frames: Levels, encoding: Encoding) -> Levels:
    """(frames, hypercolumns): the whole way from pixels to codes."""
    batch = max(1, _PIXELS_AT_ONCE // (encoding.hypercolumns * encoding.side**2))
    if len(frames) > batch:
        return np.concatenate([encode(frames[at : at + batch], encoding) for at in range(0, len(frames), batch)])
    return select(*winners(regularise(map_frames(frames, encoding), encoding)), encoding)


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
    return all(((codes >= low).sum(axis=1) == count).all() for low, count in zip(at_least, counts, strict=True))


@cache
def _contest(filters: int) -> tuple[Array, Array, Array]:
    """Tables that turn the search for a winner into one maximum, which is far quicker than `argmax`.

    The key of a filter's activity is its amplitude, with a tag below that falls with the filter's number.
    """
    most = (1 << ACTIVITY_BITS) - 1
    activity, number = np.arange(-most, most + 1), np.arange(filters)[:, None]
    keys = np.abs(activity) << _TAG_BITS | (filters - 1 - number) << 1 | (activity < 0)
    orientations = np.zeros(keys.max() + 1, np.uint8)
    orientations[keys] = number + filters * (activity < 0)
    return number * len(activity) + most, keys.astype(np.uint16).ravel(), orientations


@cache
def _level_by_rank(encoding: Encoding) -> Levels:
    """As the upper part of a symbol."""
    levels = (np.arange(encoding.coded)[:, None] < encoding.quotas).sum(axis=1)
    return np.asarray(levels * encoding.orientations, np.uint8)
