"""What `add`, `remove` and `info` share: they take either kind of file."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..files.archive import archive_kind
from ..memory import ImageMemory
from ..recognizer import Recognizer
from .index import report_indexed
from .store import report_stored


def load(path: Path) -> ImageMemory | Recognizer:
    return _kind(path).load(path)


@contextmanager
def editing(arguments: Namespace) -> Iterator[ImageMemory | Recognizer]:
    """The command's file, locked from load to save. What it then holds is reported."""
    with _kind(arguments.file).editing(arguments.file) as held:
        yield held
    if isinstance(held, ImageMemory):
        report_stored(arguments, held, arguments.file)
    else:
        report_indexed(arguments, held, arguments.file)


def _kind(path: Path) -> type[ImageMemory] | type[Recognizer]:
    return Recognizer if archive_kind(path) == "index" else ImageMemory
