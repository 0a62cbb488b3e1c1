"""Equation (2): one step of regularisation."""

from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...model.recognizer.config import ACTIVITY_BITS, Encoding
from ...model.recognizer.regularisation import WEIGHT_SHIFT, neighbour_weights
from ..lib.pipeline import counter, delayed, delayed_flag, tree_latency, tree_sum
from ..lib.ram import DualPortRam
from .streams import ACTIVITY, flow

_WEIGHT_BITS = WEIGHT_SHIFT + 1
_ROW_BITS = 2  # three rows are read while a fourth arrives
_TERM = data.StructLayout({"like": ACTIVITY, "orthogonal": ACTIVITY, "weight": _WEIGHT_BITS, "place": range(9)})


def field_depth(encoding: Encoding) -> int:
    return encoding.filters << ((encoding.columns - 1).bit_length() + _ROW_BITS)


class Neighbourhoods(wiring.Component):
    """Gives the nine terms of each cell, one a cycle. A row starts once the row below it has arrived."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(ACTIVITY)), "o": Out(flow(_TERM))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        encoding, running = self._encoding, Signal()
        arriving, row_arrived, last_row = self._walk(m, self.i.valid)
        place, last_place = counter(m, 9, running)
        (cell, column, row), row_done, _ = self._walk(m, running & last_place)

        due, start = Signal(range(4)), Signal()
        m.d.comb += start.eq(~running & (due != 0))
        m.d.sync += due.eq(due - start + Mux(row_arrived, (arriving[2] != 0) + last_row, 0))
        with m.If(start | row_done):
            m.d.sync += running.eq(start)

        x, last_x = counter(m, 3, running)
        y, _ = counter(m, 3, running & last_x)
        around = (_neighbour(m, column, x, encoding.columns), _neighbour(m, row, y, encoding.rows))
        for name, turn in (("like", 0), ("orthogonal", encoding.filters // 2)):
            m.submodules[name] = ram = DualPortRam(depth=field_depth(encoding), width=ACTIVITY.width)
            m.d.comb += [
                ram.write.eq(self.i.valid),
                ram.write_address.eq(self._address(*arriving)),
                ram.write_data.eq(self.i.payload),
                ram.read.eq(delayed_flag(m, running)),
                ram.read_address.eq(self._address(delayed(m, cell ^ turn), *around)),
                self.o.payload[name].eq(delayed(m, ram.read_data)),
            ]

        tables = neighbour_weights(encoding).reshape(-1, 9).tolist()
        by_filter = [Cat(C(w, _WEIGHT_BITS) for w in table).word_select(place, _WEIGHT_BITS) for table in tables]
        weight = delayed(m, Cat(by_filter)).word_select(delayed(m, cell), _WEIGHT_BITS)
        m.d.comb += [
            self.o.valid.eq(delayed_flag(m, running, 3)),
            self.o.payload.weight.eq(delayed(m, weight, 2)),
            self.o.payload.place.eq(delayed(m, place, 3)),
        ]
        return m

    def _walk(self, m: Module, advance: Value) -> tuple[tuple[Value, Value, Value], Value, Value]:
        """(filter, column, row) in stream order, the pulse that ends a row, and whether it is the last."""
        cell, last_cell = counter(m, self._encoding.filters, advance)
        column, last_column = counter(m, self._encoding.columns, advance & last_cell)
        row_done = advance & last_cell & last_column
        row, last_row = counter(m, self._encoding.rows, row_done)
        return (cell, column, row), row_done, last_row

    def _address(self, cell: Value, column: Value, row: Value) -> Value:
        return Cat(cell, column[: ceil_log2(self._encoding.columns)], row[:_ROW_BITS])


def _neighbour(m: Module, centre: Value, offset: Value, length: int) -> Value:
    """centre + offset - 1, kept within the field, a cycle later."""
    before, after = (offset == 0) & (centre != 0), (offset == 2) & (centre != length - 1)
    return delayed(m, (centre + after - before)[: len(centre)])


def _product(m: Module, value: Value, weight: Value) -> Value:
    """By shifts and adds, since the Gabor bank has all the multipliers of a small chip."""
    return tree_sum(m, [Mux(bit, value, 0).shift_left(place) for place, bit in enumerate(weight)])


class Regulariser(wiring.Component):
    """A field in, the regularised field out, in the same order."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(ACTIVITY)), "o": Out(flow(ACTIVITY))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.neighbourhoods = neighbourhoods = Neighbourhoods(self._encoding)
        wiring.connect(m, wiring.flipped(self.i), neighbourhoods.i)
        term, latency = neighbourhoods.o.payload, 1 + tree_latency(_WEIGHT_BITS)
        weight, first = delayed(m, term.weight), delayed(m, term.place == 0, latency)

        def weighted_sum(value: Value) -> Value:
            total = Signal(signed(ACTIVITY.width + WEIGHT_SHIFT), reset_less=True)
            m.d.sync += total.eq(Mux(first, 0, total) + _product(m, delayed(m, value), weight))
            return total

        support = weighted_sum(term.like)
        rivalry = weighted_sum(Mux(term.place == 4, 0, abs(term.orthogonal)[:ACTIVITY_BITS]))
        left = delayed(m, delayed(m, abs(support)) - delayed(m, rivalry))
        magnitude = Mux(left < 0, 0, left[WEIGHT_SHIFT:][:ACTIVITY_BITS])
        m.d.comb += [
            self.o.payload.eq(delayed(m, Mux(delayed(m, support < 0, 2), -magnitude, magnitude))),
            self.o.valid.eq(delayed_flag(m, neighbourhoods.o.valid & (term.place == 8), latency + 4)),
        ]
        return m
