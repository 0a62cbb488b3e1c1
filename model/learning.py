"""The adder-only learning rule, equations (5) and (6) of the 2003 paper, in factored form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Mask, exact_float
from .config import ITERATION_LIMIT, Status
from .errors import GraymemError, check_range
from .weights import Weights, distinct_columns, gram

MAX_ITERATION_LIMIT = 2**24 - 1
_BLOCK_ENTRIES = 2**17  # a block's three arrays stay in cache
_SCOUTS = 16

# Given some rows' numbers, pattern bits and next counters, says which of them no longer fit.
_Overflows = Callable[[Array, Array, Array], Mask]


@dataclass(frozen=True, eq=False)
class Learnt:
    """`row_iterations` is (layers, neurons): the updates that each row made."""

    weights: Weights
    status: Status
    row_iterations: Array
    margin: int

    @property
    def iterations(self) -> int:
        return int(self.row_iterations.max())

    def weak_sets(self) -> Iterator[Mask]:
        """(layers, M, neurons) for each iteration again: the constraints that it applied."""
        counters = np.zeros_like(self.weights.counters)
        for iteration in range(self.iterations):
            weak = Weights(self.weights.patterns, counters).margins() < self.margin
            weak &= self.row_iterations[:, None] > iteration
            counters += weak
            yield weak


def learn(
    patterns: ArrayLike,
    margin: int,
    *,
    iteration_limit: int = ITERATION_LIMIT,
    counter_bits: int | None = None,
    weight_bits: int | None = None,
    give_up: bool = False,
) -> Learnt:
    """Learn (layers, M, neurons) or (M, neurons) patterns of ±1 until every margin is at least `margin`.

    `counter_bits` stands for a factored engine and `weight_bits` for a dense one. A row that would overflow,
    or that reaches the limit, keeps its last valid values. The other rows finish, as in gateware, unless
    `give_up` lets learning end once it is sure to fail; rows not reached then stay at zero.
    """
    signs = np.array(patterns, ndmin=3, copy=None)
    if signs.ndim != 3 or signs.size == 0 or signs.dtype.kind not in "if" or not (np.abs(signs) == 1).all():
        raise GraymemError("patterns are +1 and -1, in the shape (M, neurons) or (layers, M, neurons)")
    signs = signs.astype(np.int8, copy=False)
    check_range("margin", margin, 1, 2**32 - 1)
    check_range("iteration_limit", iteration_limit, 1, MAX_ITERATION_LIMIT)

    counters = np.zeros(signs.shape, np.min_scalar_type(iteration_limit))
    iterations = np.zeros(signs.shape[::2], np.int32)
    status = Status.OK
    for layer, bits in enumerate(signs):
        members, groups, sizes = distinct_columns(bits)
        columns = np.ascontiguousarray(bits.T)[members]
        rule = _Rule(gram(bits), margin, iteration_limit, _width_check(columns, sizes, counter_bits, weight_bits))
        counts = np.zeros(columns.shape, counters.dtype)
        updates = np.zeros(len(columns), np.int32)
        for rows in _blocks(*columns.shape, scouts=give_up):
            if give_up and status:
                break
            status = max(status, rule.run(rows, columns[rows], counts, updates))
        counters[layer], iterations[layer] = counts[groups].T, updates[groups]
    return Learnt(Weights(signs, counters, proven=status == Status.OK), status, iterations, margin)


def width_option(dense: bool, bits: int | None) -> dict[str, Any]:
    """The argument with which `learn` stands for an engine of this kind."""
    return {"weight_bits" if dense else "counter_bits": bits}


@dataclass(frozen=True)
class _Rule:
    gram: Array
    margin: int
    iteration_limit: int
    overflows: _Overflows | None

    def run(self, rows: Array, columns: Array, counts: Array, updates: Array) -> Status:
        """Take `rows` to their ends, and fill in their `counts` and `updates`."""
        images, neurons = len(self.gram), int(self.gram[0, 0])
        most_change = images * (neurons + 1)
        kind = exact_float(self.margin + most_change)
        bits, gram, ones = columns.astype(kind), self.gram.astype(kind), np.ones(images, kind)
        surplus = np.full(bits.shape, -self.margin, kind)  # Δ of equation (6)
        counters = np.zeros(bits.shape, counts.dtype)
        running = np.ones(len(rows), bool)
        reach = self.margin  # a bound on |surplus|, which proves the floats exact
        status = Status.OK

        for iteration in range(self.iteration_limit + 1):
            weak = surplus < 0
            steps = weak.astype(surplus.dtype)
            weak_counts = steps @ ones
            ended = running & (weak_counts == 0)
            if iteration == self.iteration_limit:
                status = max(status, Status.NOT_CONVERGED if (running & ~ended).any() else Status.OK)
                ended = running.copy()
            elif self.overflows and (full := running & self.overflows(rows, bits, counters + weak)).any():
                status = Status.OVERFLOW
                ended |= full
            if ended.any():
                counts[rows[ended]], updates[rows[ended]] = counters[ended], iteration
                running &= ~ended
                if not running.any():
                    break

            counters += weak
            reach += most_change
            if reach >= 2**24 and surplus.dtype == np.float32:
                reach = int(np.abs(surplus).max()) + most_change
                surplus = surplus.astype(exact_float(reach))
            steps *= bits
            change = steps @ gram
            change *= bits
            surplus += change
            surplus -= weak_counts[:, None]

            if 4 * np.count_nonzero(running) < 3 * len(running):  # dropping rows costs about one iteration
                rows, bits, surplus, counters = rows[running], bits[running], surplus[running], counters[running]
                running = np.ones(len(rows), bool)
        return status


def _width_check(columns: Array, sizes: Array, counter_bits: int | None, weight_bits: int | None) -> _Overflows | None:
    if counter_bits is not None:
        return lambda rows, bits, counters: np.asarray(counters.max(axis=1) >= 1 << counter_bits)
    if weight_bits is None:
        return None
    limit = (1 << (weight_bits - 1)) - 1
    others = columns.T.astype(exact_float(limit + columns.shape[1]))

    def overflows(rows: Array, bits: Array, counters: Array) -> Mask:
        full = counters.sum(axis=1) > limit  # no weight can pass its row's total
        # A neuron with a twin has a weight equal to that total; the others need their row of N.
        unsure = np.flatnonzero(full & (sizes[rows] == 1))
        weights = (counters[unsure] * bits[unsure].astype(np.float64)) @ others
        weights[np.arange(len(unsure)), rows[unsure]] = 0
        full[unsure] = np.abs(weights).max(axis=1) > limit
        return np.asarray(full)

    return overflows


def _blocks(rows: int, images: int, *, scouts: bool) -> Iterator[Array]:
    """Row numbers, a block at a time. Near capacity nearly every row may fail, which a few show cheaply."""
    numbers = np.arange(rows)
    first = min(_SCOUTS, rows) if scouts and 16 * images > rows else 0
    if first:
        yield numbers[:first]
    size = max(256, _BLOCK_ENTRIES // images)
    for start in range(first, rows, size):
        yield numbers[start : start + size]
