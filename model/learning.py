"""The adder-only learning rule, equations (5) and (6) of the 2003 paper, in factored form."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Mask, exact_float
from .config import ITERATION_LIMIT, Status
from .errors import GraymemError, check_range
from .progress import activity
from .rule import Overflows, Rule
from .weights import Columns, Weights, gram, spans

MAX_ITERATION_LIMIT = 2**24 - 1
_SCOUTS = 16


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
    if signs.ndim != 3 or signs.size == 0 or signs.dtype.kind not in "if" or not _all_signs(signs):
        raise GraymemError("patterns are +1 and -1, in the shape (M, neurons) or (layers, M, neurons)")
    signs = signs.astype(np.int8, copy=False)
    check_range("margin", margin, 1, 2**32 - 1)
    check_range("iteration_limit", iteration_limit, 1, MAX_ITERATION_LIMIT)

    layers, images, neurons = signs.shape
    counters = np.zeros(signs.shape, np.uint8)  # widened only if they need it, as they may be half of all memory
    iterations = np.zeros((layers, neurons), np.int32)
    status = Status.OK
    with activity("learning", "rows", layers * neurons) as advance:
        for layer, bits in enumerate(signs):
            if give_up and status:
                break
            columns = Columns.of(bits)
            rule = Rule(gram(bits), margin, iteration_limit, _width_check(columns, counter_bits, weight_bits))
            blocks = ((rows, columns.signs(rows)) for rows in _blocks(len(columns), images, scouts=give_up))
            done = shown = 0
            # Each group's result waits at the group's number, and goes to its members at the end.
            for ended in rule.run(blocks, give_up=give_up):
                status = max(status, ended.status)
                wide = np.promote_types(counters.dtype, np.min_scalar_type(ended.counters.max()))
                counters = counters.astype(wide, copy=False)
                counters[layer][:, ended.rows], iterations[layer, ended.rows] = ended.counters.T, ended.iterations
                done += len(ended.rows)
                advance(done * neurons // len(columns) - shown)
                shown = done * neurons // len(columns)
            for values in (*counters[layer], iterations[layer]):  # an image at a time, to make no second table
                values[:] = values.take(columns.groups)
    return Learnt(Weights(signs, counters, proven=status == Status.OK), status, iterations, margin)


def width_option(dense: bool, bits: int | None) -> dict[str, Any]:
    """The argument with which `learn` stands for an engine of this kind."""
    return {"weight_bits" if dense else "counter_bits": bits}


def _all_signs(signs: Array) -> bool:
    return all((np.abs(signs[..., span]) == 1).all() for span in spans(signs.shape[2], signs[..., 0].size))


def _width_check(columns: Columns, counter_bits: int | None, weight_bits: int | None) -> Overflows | None:
    if counter_bits is not None:
        return lambda rows, bits, counters: np.asarray(counters.max(axis=1) >= 1 << counter_bits)
    if weight_bits is None:
        return None
    limit = (1 << (weight_bits - 1)) - 1
    others = columns.signs(slice(None)).T.astype(exact_float(limit + columns.images))

    def overflows(rows: Array, bits: Array, counters: Array) -> Mask:
        full = counters.sum(axis=1) > limit  # no weight can pass its row's total
        # A neuron with a twin has a weight equal to that total; the others need their row of N.
        unsure = np.flatnonzero(full & ~columns.twinned[rows])
        weights = (counters[unsure] * bits[unsure].astype(np.float64)) @ others
        weights[np.arange(len(unsure)), rows[unsure]] = 0
        full[unsure] = np.abs(weights).max(axis=1) > limit
        return np.asarray(full)

    return overflows


def _blocks(rows: int, images: int, *, scouts: bool) -> Iterator[Array]:
    """Row numbers, a block at a time. Near capacity nearly every row may fail, which a few show cheaply."""
    first = min(_SCOUTS, rows) if scouts and 16 * images > rows else 0
    if first:
        yield np.arange(first)
    for span in spans(rows - first, images):
        yield np.arange(first + span.start, first + span.stop)
