"""Fixed-point brain-state-in-a-box recall: equations (1) and (2) of the 2003 paper."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, Levels, Mask, exact_float
from .config import MAX_STEP_LIMIT, STEP_LIMIT, Network
from .errors import check_range
from .gray import from_planes, to_planes
from .weights import Weights


@dataclass(frozen=True, eq=False)
class Outcome:
    """What an engine reports of one recall.

    `candidate` is the stored image that it settled on, if any. `lead` is by how much the probe's first
    overlap with that image passed its best other overlap, or 0 if it did not. `trajectory`, on request, is
    (steps + 1, planes, pixels).
    """

    pixels: Levels
    steps: int
    settled: bool
    candidate: int | None
    lead: int
    trajectory: Array | None = None
    cycles: int | None = None

    def accepted(self, threshold: int) -> bool:
        """The factored engine's own verdict, for designs with no host."""
        return self.candidate is not None and self.lead >= threshold


def start_states(probes: Levels, known: Mask | None, network: Network, graded: bool = False) -> Array:
    """(probes, pixels) of levels as (probes, planes, pixels) of states. An unknown pixel starts at zero."""
    starts = np.array([[network.start(plane, graded)] for plane in range(network.planes)], np.int16)
    states = to_planes(probes, network.planes) * starts
    return np.asarray(states if known is None else states * known[:, None])


def saturating_update(states: Array, sums: Array, network: Network) -> Array:
    """s + sum / 2^k, with halves rounded away from zero, clamped to the box. Takes whole numbers as floats."""
    moved = sums * 0.5**network.step_shift
    # Clamping first keeps the sum with one half exact, and leaves the result as it was.
    np.clip(moved, -2 * network.one, 2 * network.one, out=moved)
    whole = np.trunc(moved)
    moved += moved - whole
    np.trunc(moved, out=moved)
    moved += states
    return np.asarray(np.clip(moved, -network.one, network.one, out=moved))


class Dynamics:
    """Runs states to rest under some weights."""

    def __init__(self, weights: Weights, network: Network) -> None:
        self._network = network
        self._proven = weights.proven
        self._full_overlap = network.one * network.neurons
        kind = exact_float(int(weights.totals.max()) * (self._full_overlap + network.one))
        self._patterns = weights.patterns.astype(exact_float(self._full_overlap), order="C").swapaxes(1, 2)
        self._counters = np.multiply(weights.counters, weights.patterns, dtype=kind, order="C")
        self._totals = weights.totals[:, None].astype(kind)

    def overlaps(self, states: Array) -> Array:
        """o = ξ s, for (layers, probes, neurons) of states."""
        return np.asarray(states.astype(self._patterns.dtype, copy=False) @ self._patterns)

    def sums(self, states: Array, overlaps: Array) -> Array:
        """N s."""
        sums = overlaps.astype(self._counters.dtype) @ self._counters
        sums -= states * self._totals
        return np.asarray(sums)

    def run(self, starts: Array, *, step_limit: int = STEP_LIMIT, trace: bool = False) -> list[Outcome]:
        """Recall from (probes, planes, pixels) of states. A layer at rest stays so, so all step together.

        Most probes that never settle swing between two states, and then it is known where the limit finds them.
        """
        check_range("step_limit", step_limit, 0, MAX_STEP_LIMIT)
        network = self._network
        states = starts.reshape(len(starts), network.layers, -1).swapaxes(0, 1).astype(self._counters.dtype)
        earlier, overlaps = states, self.overlaps(states)
        first_overlaps = overlaps.sum(axis=0, dtype=np.int64)
        probes = np.arange(len(starts))
        still, swinging = np.zeros(states.shape[:2], bool), np.zeros(len(starts), bool)
        paths = [[start] if trace else [] for start in starts]
        outcomes: dict[int, Outcome] = {}

        for sweep in range(step_limit + 1):
            on_pattern = overlaps == self._full_overlap
            settled = (still | (on_pattern.any(axis=2) & self._proven)).all(axis=0)
            ended = settled | swinging | (sweep == step_limit)
            for place in np.flatnonzero(ended).tolist():
                probe, fits = int(probes[place]), on_pattern[:, place].all(axis=0)
                steps = sweep - int(still[:, place].all()) if settled[place] else step_limit
                ending = states[:, place], steps, bool(settled[place]), fits
                outcomes[probe] = self._outcome(*ending, first_overlaps[probe], paths[probe])
            if ended.all():
                break
            if ended.any():
                probes, states, earlier, overlaps = probes[~ended], *(x[:, ~ended] for x in (states, earlier, overlaps))
            updated = saturating_update(states, self.sums(states, overlaps), network)
            still = np.equal(updated, states).all(axis=2)
            in_phase = sweep > 0 and (step_limit - sweep) % 2 == 1
            swinging = np.equal(updated, earlier).all(axis=(0, 2)) if in_phase else np.zeros(len(probes), bool)
            earlier, states, overlaps = states, updated, self.overlaps(updated)
            for place, probe in enumerate(probes.tolist() if trace else ()):
                paths[probe].append(states[:, place].reshape(network.planes, -1).astype(np.int16))
        return [outcomes[probe] for probe in range(len(starts))]

    def _outcome(self, state: Array, steps: int, settled: bool, fits: Mask, first: Array, path: list[Array]) -> Outcome:
        """`fits` are the images that `state` equals. A `path` that is short of `steps` was cut off while swinging."""
        candidate = int(fits.argmax()) if settled and fits.any() else None
        swings = path[-2:] * ((steps + 1 - len(path)) // 2)
        trajectory = np.array([*path, *swings][: steps + 1], np.int16) if path else None
        pixels = from_planes(state.reshape(self._network.planes, -1))
        return Outcome(pixels, steps, settled, candidate, self._lead(first, candidate), trajectory)

    def _lead(self, overlaps: Array, candidate: int | None) -> int:
        """A lone image leads a rival of overlap zero, as does one whose rivals all lie below zero."""
        if candidate is None:
            return 0
        others = overlaps.copy()
        others[candidate] = 0
        return max(0, int(overlaps[candidate] - others.max()))
