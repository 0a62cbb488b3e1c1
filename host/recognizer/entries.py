"""What an index holds, and its file (docs/recognizer.md)."""

import itertools
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ..files.archive import read_archive, write_archive
from ..files.labels import Label, as_labels
from ..files.names import new_names
from ..files.output import PathLike
from ..model.arrays import Array, Levels, Mask
from ..model.errors import GraymemError
from ..model.evidence.gallery import class_numbers
from ..model.recognizer.coding import well_formed
from ..model.recognizer.config import Encoding
from ..model.recognizer.memory import check_count
from ..model.recognizer.search import SearchModel

NO_CHECKSUM = -1  # of an image from a file in format 1


def checksums_of(frames: Iterable[Levels]) -> Array:
    """16 bits of each frame's CRC-32. With its code, that tells an exact copy from a frame that is only much alike."""
    return np.array([zlib.crc32(np.ascontiguousarray(frame).data) & 0xFFFF for frame in frames], np.int32)


@dataclass(frozen=True, eq=False)
class Entries:
    encoding: Encoding
    codes: Levels
    checksums: Array
    names: tuple[str, ...]
    labels: tuple[Label, ...]

    def __post_init__(self) -> None:
        check_count(len(self.codes), self.encoding)
        self.codes.flags.writeable = False

    @cached_property
    def model(self) -> SearchModel:
        return SearchModel(self.codes, self.encoding)

    def joined(self, more: "Entries") -> "Entries":
        codes, checksums = np.concatenate([self.codes, more.codes]), np.concatenate([self.checksums, more.checksums])
        return Entries(self.encoding, codes, checksums, self.names + more.names, self.labels + more.labels)

    def only(self, keep: Mask) -> "Entries":
        names, labels = (tuple(itertools.compress(values, keep)) for values in (self.names, self.labels))
        return Entries(self.encoding, self.codes[keep], self.checksums[keep], cast(tuple[str, ...], names), labels)

    def copies_of(self, code: Levels, checksums: Iterable[int]) -> Array:
        """The images with this code, and one of these checksums."""
        likely = np.flatnonzero(np.isin(self.checksums, list(checksums)))
        return np.asarray(likely[(self.codes[likely] == code).all(axis=1)])

    def might_be_kin(self, first: int, second: int) -> bool:
        """A quick test that is true wherever `rivals_of` would leave `second` out."""
        if self.labels[first] is not None and self.labels[first] == self.labels[second]:
            return True
        return bytes(self.codes[first]) == bytes(self.codes[second])

    def rivals_of(self, image: int) -> Mask:
        """All but the image's class and its copies. Without a checksum, an equal code counts as a copy."""
        rivals: Mask = self._classes != self._classes[image]
        checksum = int(self.checksums[image])
        checksums = np.unique(self.checksums) if checksum == NO_CHECKSUM else (checksum, NO_CHECKSUM)
        rivals[self.copies_of(self.codes[image], checksums)] = False
        return rivals

    def save(self, path: PathLike) -> None:
        fields = {"encoding": self.encoding.encoding_fields, "names": self.names, "labels": self.labels}
        write_archive(path, "index", fields, {"codes": self.codes, "checksums": self.checksums})

    @classmethod
    def load(cls, path: PathLike) -> "Entries":
        with read_archive(path, "index") as (fields, arrays):
            try:
                encoding, codes = Encoding(**fields["encoding"]), arrays["codes"]
                checksums = arrays.get("checksums", np.full(len(codes), NO_CHECKSUM, np.int32))
                if not len(codes) or not well_formed(codes, encoding) or checksums.shape != (len(codes),):
                    raise ValueError("the codes do not fit their encoding")
                names, labels = new_names(fields["names"], len(codes), ()), as_labels(fields.get("labels"), len(codes))
                return cls(encoding, codes, checksums, names, labels)
            except GraymemError as error:
                raise ValueError(error) from error

    @cached_property
    def _classes(self) -> Array:
        return class_numbers(self.labels)
