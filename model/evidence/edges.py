"""Edges: which way brightness goes at each pixel. A change of light leaves most of them as they were."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Array, Levels, Mask
from .bits import count, ones, packed

_BOLD = 10  # sixteenths of full scale, over the four pairs of pixels that make a slope
_WORDS_AT_ONCE = 2**16  # so that they stay in the processor's cache


def slopes(images: Array, known: Mask | None = None) -> Array:
    """(..., 2, height, width): across and down, the difference between two 2×2 squares that lie side by side.

    It is a sum over four pairs of pixels, which leaves out any pair with a pixel that is unknown or past the border.
    """
    values = images.astype(np.int16)
    height, width = values.shape[-2:]
    pairs = np.zeros((*values.shape[:-2], 2, height + 1, width + 1), np.int16)
    across, down = pairs[..., 0, :height, 1 : width - 1], pairs[..., 1, 1 : height - 1, :width]
    np.subtract(values[..., 2:], values[..., :-2], out=across)
    np.subtract(values[..., 2:, :], values[..., :-2, :], out=down)
    if known is not None:
        across *= known[:, 2:] & known[:, :-2]
        down *= known[2:] & known[:-2]
    rows = pairs[..., 1:, :] + pairs[..., :-1, :]
    return np.asarray(rows[..., 1:] + rows[..., :-1])


def least_slopes(levels: int) -> tuple[int, int]:
    """What an edge, and a bold one, must be steeper than. One pixel that is a level off makes no edge."""
    return max(1, levels // 32), (_BOLD * levels - 1) // 16


class Edges:
    """The edges of one picture, as masks of (2, 2, height, width): rising and then falling, across and then down."""

    def __init__(self, slopes: Array, levels: int) -> None:
        self.slopes, self.levels = slopes, levels
        self.all = self._steeper_than(least_slopes(levels)[0])

    @cached_property
    def bold(self) -> Mask:
        return self._steeper_than(least_slopes(self.levels)[1])

    @property
    def bends(self) -> Mask:
        """The edges that do not just carry on the one before. A straight line tells little, however long."""
        bends = self.all.copy()
        bends[:, 0, 1:] &= ~self.all[:, 0, :-1]
        bends[:, 1, :, 1:] &= ~self.all[:, 1, :, :-1]
        return bends

    def _steeper_than(self, slope: int) -> Mask:
        masks = np.empty((2, *self.slopes.shape), bool)
        np.greater(self.slopes, slope, out=masks[0])
        np.less(self.slopes, -slope, out=masks[1])
        return masks


def agreement(ours: Mask, theirs: Mask) -> tuple[int, int]:
    """The edges that agree less those that are opposed, and the places where both pictures have an edge."""
    agreeing, opposed = count(ours & theirs), count(ours[::-1] & theirs)
    return agreeing - opposed, agreeing + opposed


def moved_back(values: Array, reach: int) -> Array:
    """(rows, columns, ...): `values` with each shift of up to `reach` undone. What comes into view is zero."""
    height, width = values.shape[-2:]
    padded = np.zeros((*values.shape[:-2], height + 2 * reach, width + 2 * reach), values.dtype)
    padded[..., reach : reach + height, reach : reach + width] = values
    views = sliding_window_view(padded, (height, width), axis=(-2, -1))
    return np.moveaxis(views, (-4, -3), (0, 1))


class StoredEdges:
    """Every stored image's edges, a bit each."""

    def __init__(self, images: Levels, levels: int) -> None:
        step = max(1, _WORDS_AT_ONCE // images[0].size)
        parts = (Edges(slopes(images[start : start + step]), levels).all for start in range(0, len(images), step))
        self._words = np.concatenate([packed(part.swapaxes(0, 1), 2) for part in parts]).reshape(len(images), -1)
        self.counts = ones(self._words)

    def shared(self, masks: Mask) -> Array:
        """(masks, images): how many of each mask's edges an image has."""
        return self._shared(packed(masks, 2))

    def scores(self, masks: Mask) -> Array:
        """(masks, images): the edges that agree, less those that are opposed."""
        words = packed(masks, 2)
        agreeing, opposed = self._shared(np.concatenate([words, words[:, ::-1]])).reshape(2, len(masks), -1)
        return np.asarray(agreeing - opposed)

    def _shared(self, words: Array) -> Array:
        ours, step = words.reshape(len(words), 1, -1), max(1, _WORDS_AT_ONCE // words.size)
        starts = range(0, len(self._words), step)
        return np.concatenate([ones(ours & self._words[start : start + step]) for start in starts], axis=1)
