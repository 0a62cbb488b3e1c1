"""The recognizer, as a kind of core."""

from .kind import RecognizerJob, RecognizerKind

__all__ = ["RecognizerJob", "RecognizerKind"]
