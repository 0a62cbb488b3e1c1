"""Equation (1): from frames to the activity of each hypercolumn's cells.

A *field* is a (frames, filters, rows, columns) array of -255..255. Filter k answers to brightness that rises
toward the angle k · 180° / filters, clockwise from the right. Its positive part is the cell of orientation k,
and its negative part the cell of orientation k + filters.
"""

from functools import cache

import numpy as np

from ..arrays import Array, Levels, exact_float
from .config import ACTIVITY_BITS, Encoding

COEFFICIENT_BITS = 3  # and a sign
BRIGHTNESS_SHIFT = 8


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
    bank: Array = np.rint(gabors * (2**COEFFICIENT_BITS - 1) / gabors.max()).astype(np.int8)
    bank.flags.writeable = False
    return bank


def response_bound(encoding: Encoding) -> int:
    """No response can pass this."""
    return 255 * encoding.pool**2 * int(gabor_bank(encoding).clip(0).sum(axis=(1, 2)).max())


def norm_floor(encoding: Encoding) -> int:
    """Keeps a faint ripple in a black window from passing for an edge."""
    return 1 + encoding.window**2 // 64


def respond(frames: Levels, encoding: Encoding) -> tuple[Array, Array]:
    """Each window's product with each filter, and its norm: (frames, filters or 1, hypercolumns).

    An odd filter sees only the differences between pixels that face each other across the window's centre. The
    norm is the sum of their sizes, which needs no multiplier or root, plus a little of the window's brightness.
    """
    coefficients, ones = _upper_half(encoding)
    pooled = _pooled(frames, encoding.pool).astype(ones.dtype)
    near = _half_windows(pooled, encoding, 1)
    far = _half_windows(pooled[:, ::-1, ::-1].copy(), encoding, -1)
    brightness = ((near + far) @ ones).astype(np.int32)
    differences = near - far
    norms = np.abs(differences) @ ones + ((brightness >> BRIGHTNESS_SHIFT) + norm_floor(encoding))
    return coefficients @ differences.mT, norms[:, None]


def map_frames(frames: Levels, encoding: Encoding) -> Array:
    """The field of each frame: responses over norms, rounded toward zero. No coefficient reaches 8, so all fit."""
    responses, norms = respond(frames, encoding)
    # The norms are doubles and below 2^32, so no quotient is rounded up to a whole number.
    activities: Array = (responses / (norms / 2 ** (ACTIVITY_BITS - COEFFICIENT_BITS))).astype(np.int16)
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
def _upper_half(encoding: Encoding) -> tuple[Array, Array]:
    """Of each filter, and of a window of ones, in a type that BLAS adds exactly."""
    half = gabor_bank(encoding)[:, : encoding.side // 2].reshape(encoding.filters, -1)
    exact = exact_float(max(response_bound(encoding), 255 * encoding.window**2))
    return half.astype(exact), np.ones(half.shape[1], exact)


def _half_windows(pooled: Array, encoding: Encoding, order: int) -> Array:
    """(frames, hypercolumns, pixels): the upper half of each window, with the windows reversed if `order` is -1."""
    frame, down, across = pooled.strides
    # Taking each row of a window as one opaque item makes the copy quicker.
    rows = np.ndarray(
        (len(pooled), encoding.rows, encoding.columns, encoding.side // 2),
        (np.void, encoding.side * across),
        pooled,
        strides=(frame, down * encoding.hop, across * encoding.hop, down),
    )
    return rows[:, ::order, ::order].copy().view(pooled.dtype).reshape(len(pooled), encoding.hypercolumns, -1)


def _pooled(frames: Levels, pool: int) -> Array:
    sums = frames.astype(np.uint16, order="C")
    for _ in range(pool.bit_length() - 1):
        sums = sums[:, ::2] + sums[:, 1::2]
        sums = sums[:, :, ::2] + sums[:, :, 1::2]
    return sums
