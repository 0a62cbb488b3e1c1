"""The recognizer: it names the stored image that a frame shows."""

from .finding import Candidate, Found
from .recognizer import Recognizer

__all__ = ["Candidate", "Found", "Recognizer"]
