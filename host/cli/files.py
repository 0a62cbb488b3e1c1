"""What `add`, `remove` and `info` share: they take either kind of file."""

from argparse import Namespace
from pathlib import Path

from ..archive import archive_kind
from ..memory import ImageMemory
from ..recognizer import Recognizer
from .common import report
from .store import report_stored


def load(path: Path) -> ImageMemory | Recognizer:
    return Recognizer.load(path) if archive_kind(path) == "index" else ImageMemory.load(path)


def save(arguments: Namespace, held: ImageMemory | Recognizer) -> None:
    held.save(arguments.file)
    if isinstance(held, ImageMemory):
        report_stored(arguments, held, arguments.file)
    else:
        report(arguments, {"file": str(arguments.file), "images": len(held)}, f"{arguments.file}: {len(held):,} images")
