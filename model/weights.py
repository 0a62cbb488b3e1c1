"""The weights in factored form: n×M counters that stand for the n×n matrix exactly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array, Levels, exact_float
from .config import Network
from .errors import GraymemError, check_range
from .gray import to_planes

MAX_DENSE_NEURONS = 2**15
BLOCK_ENTRIES = 2**22


def to_patterns(images: Levels, network: Network) -> Array:
    """(M, height, width) levels as (layers, M, neurons) of ±1."""
    planes = to_planes(images.reshape(len(images), -1), network.planes)
    return planes.reshape(len(images), network.layers, -1).swapaxes(0, 1)


def gram(patterns: Array) -> Array:
    """G = ξ ξᵀ, for one layer or a stack of layers."""
    floats = patterns.astype(exact_float(patterns.shape[-1]))
    return np.asarray(floats @ floats.swapaxes(-1, -2))


def distinct_columns(patterns: Array) -> tuple[Array, Array, Array]:
    """Group one layer's neurons by their pattern bits, up to sign: the rule treats a group's members alike.

    Gives one neuron of each group, each neuron's group, and each group's size.
    """
    packed = np.packbits(np.ascontiguousarray((patterns != patterns[0]).T), axis=1)
    if packed.shape[1] <= 8:  # integers sort several times faster than byte strings
        keys = np.pad(packed, ((0, 0), (0, 8 - packed.shape[1]))).view(np.uint64)
    else:
        keys = packed.view(np.dtype((np.void, packed.shape[1])))
    _, groups, sizes = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    members = np.empty(len(sizes), np.intp)
    members[groups] = np.arange(len(groups))
    return members, groups, sizes


@dataclass(frozen=True, eq=False)
class Weights:
    """Patterns ξ of ±1 and counters a, both (layers, M, neurons). N[i,j] = Σ_m a[m,i] ξ[m,i] ξ[m,j].

    `proven` says that learning converged, so that every pattern is known to be stable.
    """

    patterns: Array
    counters: Array
    proven: bool = False

    @cached_property
    def totals(self) -> Array:
        """Σ_m a[m,i]: what the factored sum puts on the diagonal, where N has zero."""
        return np.asarray(self.counters.sum(axis=1, dtype=np.int64))

    @cached_property
    def counter_bits(self) -> int:
        return max(1, int(self.counters.max()).bit_length())

    @cached_property
    def weight_bits(self) -> int:
        """The paper's log2(Nmax) + 1."""
        return self.largest_weight.bit_length() + 1

    @cached_property
    def largest_weight(self) -> int:
        """Nmax, found without expanding N: no weight passes its row's total, so few rows need a look."""
        largest = 0
        for layer, totals in enumerate(self.totals):
            order = np.argsort(-totals)
            for rows, block in self._blocks(layer, order):
                if totals[rows[0]] <= largest:
                    break
                largest = max(largest, int(np.abs(block).max()))
        return largest

    def dense(self, layer: int) -> Array:
        """One layer's integer matrix N."""
        layers, _, neurons = self.patterns.shape
        check_range("layer", layer, 0, layers - 1)
        if neurons > MAX_DENSE_NEURONS:
            raise GraymemError(
                f"N would be {neurons:,} weights square, past the limit of {MAX_DENSE_NEURONS:,}; "
                "the counters and patterns hold the same weights"
            )
        matrix = np.empty((neurons, neurons), np.int32 if self.totals.max() < 2**31 else np.int64)
        for rows, block in self._blocks(layer, np.arange(neurons)):
            matrix[rows] = block
        return matrix

    def margins(self) -> Array:
        """(layers, M, neurons): the left side of constraint (4), in counts."""
        kind = exact_float(int(self.totals.max()) * (self.patterns.shape[2] + 1))
        sums = gram(self.patterns).astype(kind) @ np.multiply(self.counters, self.patterns, dtype=kind)
        sums *= self.patterns
        sums -= self.totals[:, None].astype(kind)
        return np.asarray(sums)

    def _blocks(self, layer: int, rows: Array) -> Iterator[tuple[Array, Array]]:
        patterns = self.patterns[layer].astype(exact_float(int(self.totals.max())))
        step = max(1, BLOCK_ENTRIES // patterns.shape[1])
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            block = (self.counters[layer][:, some] * patterns[:, some]).T @ patterns
            block[np.arange(len(some)), some] = 0
            yield some, block
