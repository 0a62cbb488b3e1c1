"""The image memory: it restores a damaged image, pixel for pixel."""

from .memory import ImageMemory
from .results import Recalled

__all__ = ["ImageMemory", "Recalled"]
