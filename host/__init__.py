"""An associative memory for gray-scale images on small FPGAs."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import damage as damage
    from .device.target import Target as Target
    from .files.images import read_image as read_image
    from .files.images import read_mask as read_mask
    from .files.images import read_probe as read_probe
    from .files.images import write_image as write_image
    from .memory import ImageMemory as ImageMemory
    from .memory import Recalled as Recalled
    from .memory.evaluation import evaluate as evaluate
    from .memory.evaluation import noise_tolerance as noise_tolerance
    from .model.config import MemoryConfig as MemoryConfig
    from .model.errors import GraymemError as GraymemError
    from .model.plasma import generate as generate
    from .recognizer import Found as Found
    from .recognizer import Recognizer as Recognizer

# Each name is imported when first used, so that a command starts with only what it needs.
_HOMES = {
    **dict.fromkeys(["read_image", "read_mask", "read_probe", "write_image"], "files.images"),
    **dict.fromkeys(["ImageMemory", "Recalled"], "memory"),
    **dict.fromkeys(["evaluate", "noise_tolerance"], "memory.evaluation"),
    **dict.fromkeys(["Found", "Recognizer"], "recognizer"),
    "damage": "damage",
    "MemoryConfig": "model.config",
    "GraymemError": "model.errors",
    "generate": "model.plasma",
    "Target": "device.target",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"graymem has no {name!r}")
    home = importlib.import_module(f".{_HOMES[name]}", __name__)
    return home if name == "damage" else getattr(home, name)


def __dir__() -> list[str]:
    return __all__
