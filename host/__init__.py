"""An associative memory for gray-scale images on small FPGAs."""

from .images import read_image, write_image
from .model.errors import GraymemError

__all__ = ["GraymemError", "read_image", "write_image"]
