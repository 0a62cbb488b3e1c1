# amaranth: UnusedElaboratable=no
"""Which core a configuration stands for."""

from collections.abc import Callable
from typing import Any

from ..model.config import MemoryConfig
from ..model.errors import GraymemError
from ..model.recognizer.config import RecognizerConfig
from .memory_core import MemoryCore
from .recognizer.core import RecognizerCore
from .recognizer.timing import window_cycles

CORES: dict[type, Callable[..., Any]] = {MemoryConfig: MemoryCore, RecognizerConfig: RecognizerCore}


def core_for(config: Any) -> Any:
    return CORES[type(config)](config)


def cycles_per_byte(config: Any) -> float:
    """The most that a core spends, over a whole image, on each byte of packed pixels that it takes."""
    if isinstance(config, MemoryConfig):
        return (1 if config.dense else config.groups) * 8 / config.planes
    return float(window_cycles(config) / config.stride**2)


def config_from(description: bytes) -> Any:
    """The inverse of the link's `describe`."""
    name, *words = description.decode("ascii", "replace").split()
    for kind in CORES:
        if kind.kind == name:
            return kind(**{word.split("=")[0]: int(word.split("=")[1]) for word in words})
    raise GraymemError(f"the board holds a core ({name}) that this graymem does not know; build and program it again")
