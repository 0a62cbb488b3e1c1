"""What the recognizer asks of the model or of gateware."""

from functools import cached_property
from typing import NamedTuple, Protocol

from ..arrays import Array, Levels
from .coding import encode
from .config import Encoding
from .memory import Matrix, best


class Answer(NamedTuple):
    """A frame's code, and the best patterns for it, best first."""

    code: Levels
    indexes: Array
    scores: Array
    cycles: int | None = None


class SearchBackEnd(Protocol):
    def answer(self, frames: Levels, top: int) -> list[Answer]: ...


class SearchModel:
    """The back end in NumPy."""

    def __init__(self, codes: Levels, encoding: Encoding) -> None:
        self.codes, self.encoding = codes, encoding

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix(self.codes, self.encoding)

    def answer(self, frames: Levels, top: int) -> list[Answer]:
        answers = []
        for code in encode(frames, self.encoding):
            scores = self.matrix.scores(code)
            indexes = best(scores, top)
            answers.append(Answer(code, indexes, scores[indexes]))
        return answers
