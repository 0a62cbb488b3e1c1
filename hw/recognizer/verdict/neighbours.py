"""What each symbol has in common with those beside and below it: the twin of the model's `Lanes`."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.recognizer.coding import scatter
from ....model.recognizer.config import Encoding
from ....model.recognizer.lanes import rim
from ...lib.pipeline import counter, delayed, delayed_flag, flow
from ...lib.ram import Ring
from ...lib.stage import Stage
from ..timing import SLOTS


def symbol_layout(encoding: Encoding) -> data.StructLayout:
    return data.StructLayout({"orientation": range(encoding.orientations), "level": range(encoding.edge_levels + 1)})


def edge_layout(encoding: Encoding) -> data.StructLayout:
    """A symbol, which is zero unless it tells of an edge. `across` and `down` say that a neighbour repeats it.

    `closes` marks the last of a hypercolumn's three symbols, and `ends` follows the last of a pass.
    """
    marks = ("line", "across", "down", "centre", "closes", "ends")
    return data.StructLayout({"symbol": symbol_layout(encoding), **dict.fromkeys(marks, 1)})


def row_depth(encoding: Encoding) -> int:
    """A cycle short of a row of hypercolumns. A register behind the ring makes that up."""
    return SLOTS * encoding.columns - 1


class Neighbours(wiring.Component):
    """Takes the symbols of three codes in turn, without a gap, and gives their edges a row of hypercolumns later.

    It never stops. Between passes it carries zeros, which are no edges, and which stand for the row below the last.
    """

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(encoding.symbol_bits)), "o": Out(edge_layout(encoding))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        encoding, layout = self._encoding, edge_layout(self._encoding)
        placed = self._placed(m)
        here = placed.then("here", SLOTS)
        across = _repeats(here.symbol, placed.symbol) & ~here.last_column
        level = across & _lies(here.symbol, encoding.orientations // 4)
        edge = Signal(layout, reset_less=True)
        m.d.sync += [
            edge.symbol.eq(here.symbol),
            edge.across.eq(across),
            edge.line.eq(level | Stage(m, "lined", line=level).then("left", SLOTS).line),
            *(edge[mark].eq(getattr(here, mark)) for mark in ("centre", "closes", "ends")),
        ]

        m.submodules.row = row = Ring(depth=row_depth(encoding), width=layout.size)
        above = layout(delayed(m, row.head, name="above"))
        down = _repeats(above.symbol, edge.symbol)
        upright, tail = down & _lies(above.symbol, 0), layout(row.tail)
        m.d.comb += row.advance.eq(1), tail.eq(edge), tail.line.eq(edge.line | upright)
        m.d.sync += self.o.eq(above), self.o.down.eq(down), self.o.line.eq(above.line | upright)
        return m

    def _placed(self, m: Module) -> Stage:
        """Each symbol with its place in the grid. One that may stand for a blank hypercolumn becomes zero."""
        encoding, valid, symbol = self._encoding, self.i.valid, symbol_layout(self._encoding)(self.i.payload)
        m.submodules.place = ResetInserter(~valid)(place := Module())
        _, closes = counter(place, "slot", SLOTS, 1)
        column, last_column = counter(place, "column", encoding.columns, closes)
        row, _ = counter(place, "row", encoding.rows, closes & last_column)
        blank = Signal.like(symbol.orientation)
        with place.If(closes):
            place.d.sync += blank.eq(blank + scatter(1))
        sides = (row, encoding.rows), (column, encoding.columns)
        return (
            Stage(m, "given")
            .flag(closes=closes, ends=delayed_flag(m, valid) & ~valid)
            .then(
                "placed",
                symbol=symbol.shape()(Mux(valid & (symbol.level != 0) & (symbol.orientation != blank), symbol, 0)),
                last_column=last_column,
                centre=Cat(at.matches(*range(rim(side), side - rim(side))) for at, side in sides).all(),
            )
        )


def _repeats(first: Any, second: Any) -> Value:
    return (first.level != 0) & (second.level != 0) & (first.orientation == second.orientation)


def _lies(symbol: Any, orientation: int) -> Value:
    """Whether the edge has this orientation, or the opposite one."""
    return symbol.orientation[:-1] == orientation
