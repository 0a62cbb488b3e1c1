"""Opening a memory or an index file without knowing which it is."""

from .files.archive import archive_kind
from .files.output import PathLike
from .memory import ImageMemory
from .recognizer import Recognizer

Held = ImageMemory | Recognizer
_CLASSES: dict[str, type[Held]] = {"memory": ImageMemory, "index": Recognizer}


def class_of(path: PathLike) -> type[Held]:
    return _CLASSES[archive_kind(path)]


def load(path: PathLike) -> Held:
    return class_of(path).load(path)
