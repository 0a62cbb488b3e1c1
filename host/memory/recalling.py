"""Recall as users see it: run the network on some back end, judge, and try once more where that failed."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..model.arrays import Levels, Mask
from ..model.config import MAX_STEP_LIMIT, STEP_LIMIT
from ..model.errors import check_range
from ..model.filters import smooth
from ..model.recall import Dynamics, Outcome, start_states
from ..model.verdict import judge
from .contents import Contents, Pictures
from .results import Recalled, recalled

_BATCH_NEURONS = 2**20


@dataclass(frozen=True)
class Options:
    graded: bool = False
    step_limit: int = STEP_LIMIT
    trace: bool = False

    def __post_init__(self) -> None:
        check_range("step_limit", self.step_limit, 0, MAX_STEP_LIMIT)


class BackEnd(Protocol):
    def recall(self, probes: Levels, known: Mask | None, options: Options) -> list[Outcome]: ...


class Model:
    def __init__(self, contents: Contents) -> None:
        self._network = network = contents.pictures.network
        self._dynamics = Dynamics(contents.weights, network)
        # A few probes share the cost of reading the weights, but should not take more memory than those do.
        few = min(8, len(contents.pictures.images) // 4)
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
    back_end: BackEnd, pictures: Pictures, probes: Levels, known: Mask | None, options: Options, retry: bool
) -> list[Recalled]:
    """Noise drowns the low planes of a smooth image, which is just where averaging neighbours brings them back.

    So with `retry`, a probe that reached no stored image, or the wrong one, runs again smoothed. The verdict is
    always on the probe as it came, and the second result is kept only if it is a match.
    """

    def attempt(numbers: list[int], smoothed: bool, options: Options) -> list[Recalled]:
        seen = None if known is None else known[numbers]
        outcomes = back_end.recall(smooth(probes[numbers], seen) if smoothed else probes[numbers], seen, options)
        results = []
        for number, outcome in zip(numbers, outcomes, strict=True):
            mask = None if known is None else known[number]
            judgement = judge(outcome, probes[number], mask, pictures.images, pictures.network.levels)
            results.append(recalled(pictures, outcome, judgement))
        return results

    results = attempt(list(range(len(probes))), False, options)
    # Only the flat start is proven to leave a stored image where it is.
    second_tries = [(False, replace(options, graded=False))] * options.graded + [(True, options)] * retry
    for smoothed, again in second_tries:
        failed = [number for number, result in enumerate(results) if result.verdict != "match"]
        if not smoothed:
            failed = [number for number in failed if np.equal(pictures.images, probes[number]).all(axis=(1, 2)).any()]
        for number, second in zip(failed, attempt(failed, smoothed, again) if failed else [], strict=True):
            first = results[number]
            kept = replace(second, smoothed=smoothed) if second.verdict == "match" else first
            spent = None if first.cycles is None else first.cycles + (second.cycles or 0)
            results[number] = replace(kept, cycles=spent)
    return results
