"""What the recognizer asks of the model or of gateware."""

from typing import NamedTuple, Protocol

from ..arrays import Array, Levels
from .coding import encode
from .memory import best
from .patterns import Patterns


class Ruling(NamedTuple):
    """What gateware says of a frame. `index` is the best guess whatever the verdict, and `label` its class's number."""

    accepted: int
    index: int  # type: ignore[assignment]
    label: int


class Answer(NamedTuple):
    """A frame's code, and the best patterns for it, best first."""

    code: Levels
    indexes: Array
    scores: Array
    cycles: int | None = None
    ruling: Ruling | None = None


class SearchBackEnd(Protocol):
    def answer(self, frames: Levels, top: int, *, judged: bool = False) -> list[Answer]:
        """With `judged`, gateware that has the verdict adds its ruling."""


class SearchModel:
    """The back end in NumPy."""

    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns

    def answer(self, frames: Levels, top: int, *, judged: bool = False) -> list[Answer]:
        return [self.ranked(code, top) for code in encode(frames, self._patterns.encoding)]

    def ranked(self, code: Levels, top: int) -> Answer:
        scores = self._patterns.matrix.scores(code)
        indexes = best(scores, top)
        return Answer(code, indexes, scores[indexes])
