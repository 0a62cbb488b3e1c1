"""Fixed-point brain-state-in-a-box recall: equations (1) and (2) of the 2003 paper."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Array, Levels, Mask, exact_float
from .config import MAX_STEP_LIMIT, STEP_LIMIT, Network
from .errors import check_range
from .gray import from_planes, to_planes
from .progress import Advance, activity
from .weights import Weights, spans

_SMALL_BYTES, _SMALL_NEURONS = 2**29, 2**20  # the most floats, and neurons, of a small network
_ALL = slice(None)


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
    """Runs states to rest under some weights.

    A small network keeps its tables and states as floats. A large one keeps integers, and every step turns them
    into floats a span of neurons at a time, in the cache.
    """

    def __init__(self, weights: Weights, network: Network) -> None:
        self._network = network
        self._proven = weights.proven
        self._full_overlap = network.one * network.neurons
        self._weights = weights
        self._kind = exact_float(int(weights.totals.max()) * (self._full_overlap + network.one))
        self._overlap_kind = exact_float(self._full_overlap)
        layers, images, neurons = weights.patterns.shape
        size = weights.patterns.size * (self._kind().itemsize + self._overlap_kind().itemsize)
        self._spans = spans(neurons, layers * images)
        self._small = size <= _SMALL_BYTES and layers * neurons <= _SMALL_NEURONS
        if self._small:
            self._kept_signs, self._kept_tables = self._signs(_ALL, self._overlap_kind), self._tables(_ALL)

    def overlaps(self, states: Array) -> Array:
        """o = ξ s, for (layers, probes, neurons) of states."""
        if self._small:
            return np.asarray(states.astype(self._overlap_kind, copy=False) @ self._kept_signs)
        layers, images, _ = self._weights.patterns.shape
        overlaps = np.zeros((layers, states.shape[1], images), self._overlap_kind)
        for span in self._spans:
            kind = exact_float(self._network.one * (span.stop - span.start))  # often narrower than their sum's
            overlaps += states[..., span].astype(kind) @ self._signs(span, kind)
        return overlaps

    def sums(self, states: Array, overlaps: Array, span: slice = _ALL) -> Array:
        """N s, or the part of it for the `states` of one span of neurons."""
        entries, totals = self._kept_tables if self._small and span is _ALL else self._tables(span)
        sums = overlaps.astype(self._kind) @ entries
        sums -= states * totals
        return np.asarray(sums)

    def run(self, starts: Array, *, step_limit: int = STEP_LIMIT, trace: bool = False) -> list[Outcome]:
        """Recall from (probes, planes, pixels) of states. A layer at rest stays so, so all step together.

        Most probes that never settle swing between two states, and then it is known where the limit finds them.
        """
        check_range("step_limit", step_limit, 0, MAX_STEP_LIMIT)
        # A probe may need every step, so the estimate is of the longest that this can take.
        with activity("recalling", "possible steps", len(starts) * step_limit) as advance:
            return self._run(starts, step_limit, trace, advance)

    def _run(self, starts: Array, step_limit: int, trace: bool, advance: Advance) -> list[Outcome]:
        network = self._network
        states = starts.reshape(len(starts), network.layers, -1).swapaxes(0, 1)
        states = states.astype(self._kind if self._small else np.int16, copy=False)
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
                advance(step_limit - sweep)
            if ended.all():
                break
            if ended.any():
                probes, states, earlier, overlaps = probes[~ended], *(x[:, ~ended] for x in (states, earlier, overlaps))
            updated = self._step(states, overlaps)
            advance(len(probes))
            still = (updated == states).all(axis=2)
            in_phase = sweep > 0 and (step_limit - sweep) % 2 == 1
            swinging = (updated == earlier).all(axis=(0, 2)) if in_phase else np.zeros(len(probes), bool)
            earlier, states, overlaps = states, updated, self.overlaps(updated)
            for place, probe in enumerate(probes.tolist() if trace else ()):
                paths[probe].append(states[:, place].reshape(network.planes, -1).astype(np.int16))
        return [outcomes[probe] for probe in range(len(starts))]

    def _step(self, states: Array, overlaps: Array) -> Array:
        if self._small:
            return saturating_update(states, self.sums(states, overlaps), self._network)
        updated = np.empty_like(states)
        for span in self._spans:
            some = states[..., span].astype(self._kind)
            updated[..., span] = saturating_update(some, self.sums(some, overlaps, span), self._network)
        return updated

    def _signs(self, span: slice, kind: DTypeLike) -> Array:
        return self._weights.patterns[..., span].astype(kind, order="C").swapaxes(1, 2)

    def _tables(self, span: slice) -> tuple[Array, Array]:
        return self._weights.entries(span, self._kind), self._weights.totals[:, None, span].astype(self._kind)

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
