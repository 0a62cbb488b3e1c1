"""The recognizer: it names the stored image that a frame shows."""

from .recognizer import Candidate, Found, Recognizer

__all__ = ["Candidate", "Found", "Recognizer"]
