"""Changing a memory or index file in place."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from .archive import archive_kind
from .output import PathLike, locked


class Editable(ABC):
    """Something that is kept in a graymem file."""

    @abstractmethod
    def save(self, path: PathLike) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, path: PathLike) -> Self: ...

    @classmethod
    @contextmanager
    def editing(cls, path: PathLike) -> Iterator[Self]:
        """Load a file, and save it when the block ends without an error. Other changes to it wait until then."""
        archive_kind(path)  # a mistyped path fails here, before the lock makes folders for it
        with locked(path):
            held = cls.load(path)
            yield held
            held.save(path)
