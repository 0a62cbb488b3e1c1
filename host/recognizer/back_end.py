"""What the recognizer asks of the model or of gateware."""

from functools import cached_property
from typing import NamedTuple, Protocol

from ..model.arrays import Array, Levels
from ..model.errors import GraymemError
from ..model.recognizer.coding import encode
from ..model.recognizer.config import Encoding, RecognizerConfig
from ..model.recognizer.memory import Matrix, best


class Answer(NamedTuple):
    """A frame's code, and the best patterns for it, best first."""

    code: Levels
    indexes: Array
    scores: Array
    cycles: int | None = None


class BackEnd(Protocol):
    def answer(self, frames: Levels, top: int) -> list[Answer]: ...


class Model:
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


def check_fit(model: Model, chip: RecognizerConfig | None, top: int = 1) -> None:
    """Refuse gateware, if there is any, that could not give the model's answers."""
    if chip is None:
        return
    ours, theirs = model.encoding.encoding_fields, chip.encoding_fields
    if differences := [f"{name} {theirs[name]}, not {ours[name]}" for name in ours if ours[name] != theirs[name]]:
        raise GraymemError(
            f"the gateware codes frames with {'; '.join(differences)}. Index the images with its settings, "
            "or use --on sim without a preset"
        )
    if len(model.codes) > chip.capacity:
        raise GraymemError(f"the gateware holds {chip.capacity:,} images, not {len(model.codes):,}; remove some")
    if top > chip.top:
        raise GraymemError(f"the gateware keeps the best {chip.top} candidates, not {top}; lower --top")
