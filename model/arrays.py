"""Array types, and the check on arrays that come from users."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import GraymemError, check_range

Array = NDArray[Any]
Levels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Seed: TypeAlias = "int | np.random.Generator"  # quoted, as loading numpy.random takes a tenth of start-up


def as_array(values: ArrayLike, what: str) -> Array:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise GraymemError(f"{what}: the images differ in size; scale them to one size first") from error


def as_levels(values: ArrayLike, levels: int, what: str) -> Levels:
    """`values` as gray levels, refused unless each is a whole number in `0..levels-1`."""
    array = as_array(values, what)
    if array.dtype.kind not in "biuf":
        raise GraymemError(f"{what} must be an array of numbers; read_image() makes one from a file")
    if array.size == 0:
        raise GraymemError(f"{what}: the array is empty")
    if array.dtype.kind == "f" and not np.array_equal(array, np.rint(array)):
        raise GraymemError(
            f"{what} holds values that are not whole numbers; "
            f"turn 0.0..1.0 into levels with np.rint(array * {levels - 1})"
        )
    low, high = array.min(), array.max()
    if low < 0 or high >= levels:
        eight_bit = low >= 0 and high < 256
        remedy = (
            f"divide 8-bit pixels with array // {256 // levels}, or use 256 levels"
            if eight_bit
            else f"scale or clip it, for example with np.clip(array, 0, {levels - 1})"
        )
        raise GraymemError(f"{what} holds {low:g}..{high:g}, outside the levels 0..{levels - 1}; {remedy}")
    return array.astype(np.uint8, copy=False)


def generator(seed: Seed) -> "np.random.Generator":
    if not isinstance(seed, np.random.Generator):
        check_range("seed", seed, 0, 2**128)
    return np.random.default_rng(seed)


def exact_float(bound: float) -> type[np.floating[Any]]:
    """The narrowest float in which BLAS adds whole numbers exactly, if no partial sum can pass `bound`."""
    if bound >= 2**53:
        raise GraymemError("the sums pass 2^53 and would not be exact; lower the margin or the fraction bits")
    return np.float32 if bound < 2**24 else np.float64
