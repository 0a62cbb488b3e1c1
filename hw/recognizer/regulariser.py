"""Equation (2): one step of regularisation."""

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...model.recognizer.config import ACTIVITY_BITS, Encoding
from ...model.recognizer.regularisation import WEIGHT_SHIFT, neighbour_weights
from ..lib.pipeline import counter, flow, tree_latency
from ..lib.ram import DualPortRam, read_stages
from ..lib.stage import Stage, tree_sum
from .streams import ACTIVITY

_WEIGHT_BITS = WEIGHT_SHIFT + 1
_ROW_BITS = 2  # three rows are read while a fourth arrives
_TERM = data.StructLayout({"like": ACTIVITY, "orthogonal": ACTIVITY, "weight": _WEIGHT_BITS, "place": range(9)})


def field_depth(encoding: Encoding) -> int:
    return encoding.filters << ((encoding.columns - 1).bit_length() + _ROW_BITS)


class Neighbourhoods(wiring.Component):
    """Gives each activity's 3×3 neighbours and their weights, one a cycle. A row starts once the next has arrived."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(ACTIVITY)), "o": Out(flow(_TERM))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        encoding, running = self._encoding, Signal(name="running")
        arriving, row_arrived, last_row = self._walk(m, self.i.valid)
        place, last_place = counter(m, "place", 9, running)
        (cell, column, row), row_done, _ = self._walk(m, running & last_place)

        due, start = Signal(range(4), name="due"), Signal(name="start")
        m.d.comb += start.eq(~running & (due != 0))
        m.d.sync += due.eq(due - start + Mux(row_arrived, (arriving[2] != 0) + last_row, 0))
        with m.If(start | row_done):
            m.d.sync += running.eq(start)

        x, last_x = counter(m, "x", 3, running)
        y, _ = counter(m, "y", 3, running & last_x)
        walk = Stage(m, "walk", cell=cell, place=place, column=_neighbour(column, x, encoding.columns))
        addressed, fetched, arrived = read_stages(walk.put(row=_neighbour(row, y, encoding.rows)).flag(valid=running))
        for name, angle in (("like", 0), ("orthogonal", encoding.filters // 2)):
            m.submodules[name] = ram = DualPortRam(depth=field_depth(encoding), width=ACTIVITY.width)
            turned = walk.then(name, cell=cell ^ angle).cell
            m.d.comb += ram.writes(self._address(*arriving), self.i.payload, self.i.valid)
            m.d.comb += ram.reads(self._address(turned, addressed.column, addressed.row), addressed.valid)
            m.d.comb += self.o.payload[name].eq(fetched.then(name, activity=ram.read_data).activity)

        tables = neighbour_weights(encoding).reshape(-1, 9).tolist()
        by_filter = [Cat(C(w, _WEIGHT_BITS) for w in table).word_select(place, _WEIGHT_BITS) for table in tables]
        walk.put(weights=Cat(by_filter))
        addressed.put(weight=addressed.weights.word_select(addressed.cell, _WEIGHT_BITS))
        m.d.comb += self.o.valid.eq(arrived.valid), self.o.payload.weight.eq(arrived.weight)
        m.d.comb += self.o.payload.place.eq(arrived.place)
        return m

    def _walk(self, m: Module, advance: Value) -> tuple[tuple[Value, Value, Value], Value, Value]:
        """(filter, column, row) in stream order, the pulse that ends a row, and whether it is the last."""
        cell, last_cell = counter(m, "cell", self._encoding.filters, advance)
        column, last_column = counter(m, "column", self._encoding.columns, advance & last_cell)
        row_done = advance & last_cell & last_column
        row, last_row = counter(m, "row", self._encoding.rows, row_done)
        return (cell, column, row), row_done, last_row

    def _address(self, cell: Value, column: Value, row: Value) -> Value:
        return Cat(cell, column[: ceil_log2(self._encoding.columns)], row[:_ROW_BITS])


def _neighbour(centre: Value, offset: Value, length: int) -> Value:
    """centre + offset - 1, kept within the field."""
    before, after = (offset == 0) & (centre != 0), (offset == 2) & (centre != length - 1)
    return (centre + after - before)[: len(centre)]


def _product(stage: Stage, name: str) -> Value:
    """By shifts and adds, since the Gabor bank has all the multipliers of a small chip."""
    terms = [Mux(bit, getattr(stage, name), 0).shift_left(place) for place, bit in enumerate(stage.weight)]
    return tree_sum(stage, name, terms).total


class Regulariser(wiring.Component):
    """Like neighbours strengthen each activity, and orthogonal ones weaken it. They leave in the order they came."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(ACTIVITY)), "o": Out(flow(ACTIVITY))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.neighbourhoods = neighbourhoods = Neighbourhoods(self._encoding)
        wiring.connect(m, wiring.flipped(self.i), neighbourhoods.i)
        term = neighbourhoods.o.payload
        rival = Mux(term.place == 4, 0, abs(term.orthogonal)[:ACTIVITY_BITS])
        given = Stage(m, "given", first=term.place == 0, weight=term.weight, like=term.like, rival=rival)
        factors = given.flag(ends=neighbourhoods.o.valid & (term.place == 8)).then("factors")
        multiplied = factors.then("multiplied", tree_latency(_WEIGHT_BITS))
        multiplied.put(products=[_product(factors, "like"), _product(factors, "rival")])

        shape = signed(ACTIVITY.width + WEIGHT_SHIFT)
        support, rivalry = totals = [Signal(shape, reset_less=True, name=name) for name in ("support", "rivalry")]
        for total, product in zip(totals, multiplied.products, strict=True):
            m.d.sync += total.eq(Mux(multiplied.first, 0, total) + product)
        split = multiplied.then("summed").then("split", size=abs(support), negative=support < 0, rivalry=rivalry)
        weighed = split.then("weighed", left=split.size - split.rivalry)
        magnitude = Mux(weighed.left < 0, 0, weighed.left[WEIGHT_SHIFT:][:ACTIVITY_BITS])
        done = weighed.then("signed", activity=Mux(weighed.negative, -magnitude, magnitude))
        m.d.comb += self.o.payload.eq(done.activity), self.o.valid.eq(done.ends)
        return m
