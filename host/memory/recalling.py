"""Recall as users see it: weigh the evidence, run the network on some back end, and cue it where it falls short."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..model.arrays import Levels, Mask
from ..model.config import MAX_STEP_LIMIT, STEP_LIMIT
from ..model.errors import GraymemError, check_range
from ..model.evidence.gallery import MAX_SHIFT_RANGE, SHIFT_RANGE, Evidence
from ..model.progress import activity
from ..model.recall import Dynamics, Outcome, start_states
from .contents import Contents, Pictures
from .results import Recalled, recalled

PATIENCE = 4  # steps in which the network may reach the image that the evidence bears out
_BATCH_NEURONS = 2**20
_BATCH_WORK, _FEW = 2**26, 8  # probes × stored pixels between two reports of progress, and the fewest probes


@dataclass(frozen=True)
class Options:
    graded: bool = False
    step_limit: int = STEP_LIMIT
    trace: bool = False
    retry: bool = False
    shift_range: int = SHIFT_RANGE

    def __post_init__(self) -> None:
        check_range("step_limit", self.step_limit, 0, MAX_STEP_LIMIT)
        check_range("shift_range", self.shift_range, 0, MAX_SHIFT_RANGE)


class RecallBackEnd(Protocol):
    def recall(self, probes: Levels, known: Mask | None, options: Options) -> list[Outcome]: ...


class RecallModel:
    def __init__(self, contents: Contents) -> None:
        self._network = network = contents.pictures.network
        self._dynamics = Dynamics(contents.weights, network)
        # A few probes share the cost of reading the weights, but should not take more memory than those do.
        few = min(_FEW, len(contents.pictures.images) // 4)
        self._batch = max(1, few, _BATCH_NEURONS // (network.pixels * network.planes))

    def recall(self, probes: Levels, known: Mask | None, options: Options) -> list[Outcome]:
        network, batch, outcomes = self._network, self._batch, []
        for start in range(0, len(probes), batch):
            some = probes[start : start + batch].reshape(-1, network.pixels)
            seen = None if known is None else known[start : start + batch].reshape(some.shape)
            states = start_states(some, seen, network, options.graded)
            outcomes += self._dynamics.run(states, step_limit=options.step_limit, trace=options.trace)
        return outcomes


def restore(
    back_end: RecallBackEnd, pictures: Pictures, probes: Levels, known: Mask | None, options: Options
) -> list[Recalled]:
    step = max(_FEW, _BATCH_WORK // pictures.images.size)
    if len(probes) <= step:  # the back end then says what takes the time
        return _restore(back_end, pictures, probes, known, options)
    results = []
    with activity("recalling", "probes", len(probes)) as advance:
        for start in range(0, len(probes), step):
            some = probes[start : start + step]
            results += _restore(
                back_end, pictures, some, None if known is None else known[start : start + step], options
            )
            advance(len(some))
    return results


def _restore(
    back_end: RecallBackEnd, pictures: Pictures, probes: Levels, known: Mask | None, options: Options
) -> list[Recalled]:
    """The verdict is the evidence's. With `retry`, so is the image, wherever the network does not soon agree."""
    evidence = [
        pictures.gallery.weigh(probe, None if known is None else known[number], int(options.shift_range))
        for number, probe in enumerate(probes)
    ]
    cues = {
        number: weighed.decision.finding.leader for number, weighed in enumerate(evidence) if _may_cue(weighed, options)
    }
    outcomes: dict[int, Outcome] = {}
    uncued = [number for number in range(len(probes)) if number not in cues]
    for numbers, limit in ((list(cues), min(options.step_limit, PATIENCE)), (uncued, options.step_limit)):
        if numbers:
            ran = back_end.recall(
                probes[numbers], None if known is None else known[numbers], replace(options, step_limit=limit)
            )
            outcomes.update(zip(numbers, ran, strict=True))

    for outcome in outcomes.values():
        _check_pixels(pictures, outcome, outcome.candidate)
    if astray := {number: leader for number, leader in cues.items() if outcomes[number].candidate != leader}:
        # The second try takes no step, so that it also gives an image that learning could not make stable.
        ran = back_end.recall(pictures.images[list(astray.values())], None, Options(step_limit=0, trace=options.trace))
        for (number, leader), second in zip(astray.items(), ran, strict=True):
            _check_pixels(pictures, second, leader)
            outcomes[number] = _joined(outcomes[number], second, leader)
    return [
        recalled(pictures, outcomes[number], weighed, cued=number in astray, alone=not options.retry)
        for number, weighed in enumerate(evidence)
    ]


def _may_cue(evidence: Evidence, options: Options) -> bool:
    """An exact copy always matches, but only the flat start is proven to leave a stored image where it is."""
    return evidence.decision.borne_out and (options.retry or (options.graded and evidence.exact))


def _check_pixels(pictures: Pictures, outcome: Outcome, image: int | None) -> None:
    if image is None:
        return
    if image >= len(pictures.images):
        raise GraymemError(f"the back end named image {image}, and only {len(pictures.images)} are stored")
    if wrong := np.count_nonzero(outcome.pixels != pictures.images[image].ravel()):
        raise GraymemError(
            f"the back end named {pictures.title(image)}, but {wrong:,} of its {outcome.pixels.size:,} pixels are not "
            "that image's; the gateware is faulty, so build it again"
        )


def _joined(first: Outcome, second: Outcome, leader: int) -> Outcome:
    """Both tries as one run, in which the cue is the last step."""
    paths = [path for path in (first.trajectory, second.trajectory) if path is not None]
    return Outcome(
        second.pixels,
        first.steps + 1,
        settled=True,
        candidate=leader,
        lead=0,
        trajectory=np.concatenate(paths) if paths else None,
        cycles=None if first.cycles is None else first.cycles + (second.cycles or 0),
    )
