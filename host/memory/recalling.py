"""Recall on some back end, in batches, with its pixels held to the image that it names."""

from typing import Protocol

import numpy as np

from ..model.answer import Answer, Options, answer, network_alone
from ..model.arrays import Levels, Mask
from ..model.errors import GraymemError
from ..model.progress import activity
from ..model.recall import Outcome
from .contents import Contents, Pictures
from .results import Recalled, recalled

_BATCH_WORK, _FEW = 2**26, 8  # probes × stored pixels between two reports of progress, and the fewest probes


class RecallBackEnd(Protocol):
    def answer(self, probes: Levels, known: Mask | None, options: Options) -> list[Answer]: ...


class RecallModel:
    def __init__(self, contents: Contents) -> None:
        self._pictures, self._run = contents.pictures, network_alone(contents.weights, contents.pictures.network)

    def answer(self, probes: Levels, known: Mask | None, options: Options) -> list[Answer]:
        return answer(self._run, self._pictures.gallery, probes, known, options)


def restore(
    back_end: RecallBackEnd, pictures: Pictures, probes: Levels, known: Mask | None, options: Options
) -> list[Recalled]:
    step = max(_FEW, _BATCH_WORK // pictures.images.size)
    if len(probes) <= step:  # the back end then says what takes the time
        answers = back_end.answer(probes, known, options)
    else:
        answers = []
        with activity("recalling", "probes", len(probes)) as advance:
            for start in range(0, len(probes), step):
                some = slice(start, start + step)
                answers += back_end.answer(probes[some], None if known is None else known[some], options)
                advance(len(probes[some]))
    for each in answers:
        _check_pixels(pictures, each.outcome)
    return [recalled(pictures, each, alone=not options.retry) for each in answers]


def _check_pixels(pictures: Pictures, outcome: Outcome) -> None:
    if (image := outcome.candidate) is None:
        return
    if image >= len(pictures.images):
        raise GraymemError(f"the back end named image {image}, and only {len(pictures.images)} are stored")
    if wrong := np.count_nonzero(outcome.pixels != pictures.images[image].ravel()):
        raise GraymemError(
            f"the back end named {pictures.title(image)}, but {wrong:,} of its {outcome.pixels.size:,} pixels are not "
            "that image's; the gateware is faulty, so build it again"
        )
