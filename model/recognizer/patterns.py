"""All that the recognizer keeps of its images, in the model and in gateware alike."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Levels, Mask
from .config import Encoding
from .memory import Matrix

CHECKSUM_BITS = 16


def checksums_of(frames: Iterable[Levels]) -> Array:
    """16 bits of each frame's CRC-32. With its code, that tells an exact copy from a frame that is only much alike."""
    return np.array([zlib.crc32(np.ascontiguousarray(frame).data) % 2**CHECKSUM_BITS for frame in frames], np.int32)


@dataclass(frozen=True, eq=False)
class Patterns:
    """Images of one class have the same number in `classes`. Those with one class or one checksum are *kin*."""

    encoding: Encoding
    codes: Levels
    checksums: Array
    classes: Array

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix(self.codes, self.encoding)

    def kin_of(self, image: int) -> Mask:
        return np.asarray((self.classes == self.classes[image]) | (self.checksums == self.checksums[image]))

    def are_kin(self, first: int, second: int) -> bool:
        classes, checksums = self.classes.item, self.checksums.item
        return bool(classes(first) == classes(second) or checksums(first) == checksums(second))

    def copy_of(self, frame: Levels, code: Levels) -> int | None:
        """The first image with the frame's code and checksum."""
        likely = np.flatnonzero(self.checksums == checksums_of([frame]))
        copies = likely[(self.codes[likely] == code).all(axis=1)]
        return int(copies[0]) if len(copies) else None
