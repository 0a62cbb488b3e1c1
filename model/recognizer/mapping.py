"""Equation (1): from frames to the activity of each hypercolumn's cells.

A *field* is a (frames, filters, rows, columns) array of -255..255. Filter k answers to brightness that rises
toward the angle k · 180° / filters, clockwise from the right. Its positive part is the cell of orientation k,
and its negative part the cell of orientation k + filters.
"""

from functools import cache

import numpy as np

from ..arrays import Array, Levels, exact_float
from .config import ACTIVITY_BITS, Encoding

COEFFICIENT_LIMIT = 7  # four bits
BRIGHTNESS_SHIFT = 2


def angles(encoding: Encoding) -> Array:
    """The direction of each filter's gradient, in radians. Its edge lies at right angles to that."""
    return np.pi * np.arange(encoding.filters) / encoding.filters


@cache
def gabor_bank(encoding: Encoding) -> Array:
    """(filters, side, side) odd Gabor functions. Each sums to zero, so even light gives no response."""
    places = (np.arange(encoding.side) - (encoding.side - 1) / 2) / encoding.side
    y, x, angle = places[:, None], places[None, :], angles(encoding)[:, None, None]
    sigma, wavelength = 1 / 3, 3 / 2  # in windows
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2))
    gabors = envelope * np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
    bank: Array = np.rint(gabors * COEFFICIENT_LIMIT / gabors.max()).astype(np.int8)
    bank.flags.writeable = False
    return bank


def response_bound(encoding: Encoding) -> int:
    """No response can pass this."""
    return 255 * encoding.pool**2 * int(gabor_bank(encoding).clip(0).sum(axis=(1, 2)).max())


def norm_floor(encoding: Encoding) -> int:
    """Keeps the noise of a nearly black window from passing for contrast: eight gray levels of brightness."""
    return 8 * encoding.window**2 >> BRIGHTNESS_SHIFT


def respond(frames: Levels, encoding: Encoding) -> Array:
    """(frames, filters + 1, hypercolumns): each window's product with each filter, and last its brightness."""
    taps = _taps(encoding)
    pooled = _pooled(frames, encoding.pool).astype(taps.dtype)
    frame, down, across = pooled.strides
    windows = np.ndarray(
        (len(frames), encoding.rows, encoding.columns, encoding.side, encoding.side),
        pooled.dtype,
        pooled,
        strides=(frame, down * encoding.hop, across * encoding.hop, down, across),
    )
    sums: Array = taps @ windows.reshape(len(frames), encoding.hypercolumns, -1).mT
    return sums.astype(np.int32)


def normalise(sums: Array, encoding: Encoding) -> Array:
    """Divide by the window's norm, toward zero.

    In place of the root of a sum of squares, the norm adds the window's brightness to its strongest response.
    It grows with the gain as that root does, needs no multiplier, and keeps every quotient below one.
    """
    responses, brightness = sums[:, :-1], sums[:, -1:]
    norm = (
        np.abs(responses).max(axis=1, keepdims=True) + (brightness >> BRIGHTNESS_SHIFT) + norm_floor(encoding)
    )
    # Both sides are below 2^32, so a double never rounds a quotient up to a whole number.
    activities: Array = (responses * float(1 << ACTIVITY_BITS) / norm).astype(np.int16)
    return activities


def map_frames(frames: Levels, encoding: Encoding) -> Array:
    """The field of each frame."""
    activities = normalise(respond(frames, encoding), encoding)
    return activities.reshape(len(frames), encoding.filters, encoding.rows, encoding.columns)


def cells(field: Array) -> Array:
    """A field with one activity of 0..255 for each orientation, in place of a signed one for each filter."""
    return np.maximum(np.concatenate([field, -field], axis=-3), 0)


def back_project(field: Array, encoding: Encoding) -> Array:
    """One frame's edges as a (height, width) picture: each winning cell draws its line, as bright as it is."""
    places = np.arange(encoding.window) - (encoding.window - 1) / 2
    y, x, angle = places[:, None], places[None, :], angles(encoding)[:, None, None]
    across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    lines = np.exp(-((6 * across / encoding.stride) ** 2) - (1.4 * along / encoding.stride) ** 4)
    picture = np.zeros((encoding.height, encoding.width))
    for row, column in np.ndindex(encoding.rows, encoding.columns):
        strengths = np.abs(field[:, row, column])
        area = picture[row * encoding.stride :, column * encoding.stride :][: len(y), : len(y)]
        np.maximum(area, strengths.max() * lines[strengths.argmax()], out=area)
    return picture


@cache
def _taps(encoding: Encoding) -> Array:
    flat = gabor_bank(encoding).reshape(encoding.filters, -1)
    bound = max(response_bound(encoding), 255 * encoding.window**2)
    return np.vstack([flat, np.ones_like(flat[0])]).astype(exact_float(bound))


def _pooled(frames: Levels, pool: int) -> Array:
    sums = frames.astype(np.uint16, order="C")
    for _ in range(pool.bit_length() - 1):
        sums = sums[:, ::2] + sums[:, 1::2]
        sums = sums[:, :, ::2] + sums[:, :, 1::2]
    return sums
