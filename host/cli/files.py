"""What `add` and `remove` share: they take either kind of file."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from ..memory import ImageMemory
from ..stored import Held, class_of
from .index import report_indexed
from .store import report_stored


@contextmanager
def editing(arguments: Namespace) -> Iterator[Held]:
    """The command's file, locked from load to save. What it then holds is reported."""
    with class_of(arguments.file).editing(arguments.file) as held:
        yield held
    if isinstance(held, ImageMemory):
        report_stored(arguments, held, arguments.file)
    else:
        report_indexed(arguments, held, arguments.file)
