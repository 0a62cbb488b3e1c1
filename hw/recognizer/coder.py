"""Equation (10): the winner of each hypercolumn, and the choice of the strongest."""

from amaranth import Cat, EnableInserter, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.coding import scatter
from ...model.recognizer.config import ACTIVITY_BITS, Encoding
from ..lib.pipeline import counter, delayed, delayed_flag, flow
from ..lib.ram import DualPortRam
from ..lib.stage import Stage
from .streams import ACTIVITY, winner_layout
from .timing import pass_cycles


class Winner(wiring.Component):
    """The paper's M: the first of a hypercolumn's strongest filters, with its sign, two cycles after the last."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(ACTIVITY)), "o": Out(flow(winner_layout(encoding)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        given = Stage(m, "given", amplitude=abs(self.i.payload), negative=self.i.payload < 0).flag(valid=self.i.valid)
        split, best = given.then("split"), self.o.payload
        cell, last = counter(m, "cell", self._encoding.filters, split.valid)
        with m.If(split.valid & ((cell == 0) | (split.amplitude > best.amplitude))):
            m.d.sync += best.amplitude.eq(split.amplitude), best.orientation.eq(Cat(cell, split.negative))
        m.d.sync += self.o.valid.eq(split.valid & last)
        return m


class Cut(wiring.Component):
    """Finds the `quota` strongest amplitudes without sorting them.

    Each pass tries one `bit` of the threshold, from the top, and ends with `decide`. In the pass after those,
    `bit` is zero, and `chosen` follows each amplitude by a cycle. Ties at the threshold go to the first.
    """

    def __init__(self, quota: int, total: int) -> None:
        self._quota, self._total = quota, total
        super().__init__({"i": In(flow(ACTIVITY_BITS)), "bit": In(ACTIVITY_BITS), "decide": In(1), "chosen": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        threshold, reached = Signal(ACTIVITY_BITS, name="threshold"), Signal(range(self._total + 1), name="reached")
        ties_left = Signal(range(self._quota + 1), init=self._quota)
        trial, last_pass = delayed(m, threshold | self.bit), delayed(m, self.bit == 0)
        above = delayed_flag(m, self.i.valid & (self.i.payload > trial))
        level = delayed_flag(m, self.i.valid & (self.i.payload == trial))

        m.d.comb += self.chosen.eq(above | (level & (ties_left != 0)))
        m.d.sync += reached.eq(reached + (above | level))
        with m.If(last_pass & level & (ties_left != 0)):
            m.d.sync += ties_left.eq(ties_left - 1)
        with m.If(self.decide):
            m.d.sync += reached.eq(0)
            with m.If(last_pass):
                m.d.sync += threshold.eq(0), ties_left.eq(self._quota)
            with m.Elif(reached >= self._quota):
                m.d.sync += threshold.eq(trial)
            with m.Else():  # the last trial to fail is one above the final threshold
                m.d.sync += ties_left.eq(self._quota - reached)
        return m


class _Passes(wiring.Component):
    """Runs over the stored winners once for each bit of the threshold, and once more to give the symbols."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        ports = {
            "start": In(1),
            "read": Out(1),
            "address": Out(range(encoding.hypercolumns)),
            "stored": In(winner_layout(encoding)),
            "o": Out(flow(encoding.symbol_bits)),
            "done": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        encoding, running, bit = self._encoding, Signal(name="running"), Signal(ACTIVITY_BITS, name="bit")
        place, pass_done = counter(m, "place", pass_cycles(encoding), running)
        with m.If(self.start):
            m.d.sync += running.eq(1), bit.eq(1 << (ACTIVITY_BITS - 1))
        with m.If(pass_done):
            m.d.sync += running.eq(bit != 0), bit.eq(bit >> 1)
        m.d.comb += self.read.eq(running & (place < encoding.hypercolumns)), self.address.eq(place)
        m.d.comb += self.done.eq(pass_done & (bit == 0))

        fetched = Stage(m, "issue").flag(valid=self.read).then("fetched")
        arrived = fetched.then("arrived", amplitude=self.stored.amplitude, orientation=self.stored.orientation)
        chosen = arrived.then("chosen")
        chosen.then("given").expect(pass_cycles(encoding) - encoding.hypercolumns)
        cuts = [Cut(quota, encoding.hypercolumns) for quota in encoding.quotas]
        for level, cut in enumerate(cuts):
            m.submodules[f"cut{level}"] = cut
            m.d.comb += cut.i.valid.eq(arrived.valid), cut.i.payload.eq(arrived.amplitude)
            m.d.comb += cut.bit.eq(bit), cut.decide.eq(pass_done)
        symbol = Cat(chosen.orientation, sum(cut.chosen for cut in cuts))
        m.d.sync += self.o.payload.eq(Mux(cuts[0].chosen, symbol, 0))
        m.d.sync += self.o.valid.eq(chosen.valid & (bit == 0))
        return m


class Coder(wiring.Component):
    """The paper's G: a frame's winners in, its symbols out. The next frame may come once `done` has pulsed."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__(
            {"i": In(flow(winner_layout(encoding))), "o": Out(stream.Signature(encoding.symbol_bits)), "done": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        encoding, moving = self._encoding, self.o.ready | ~self.o.valid
        m.submodules.winners = ram = DualPortRam(depth=encoding.hypercolumns, width=winner_layout(encoding).size)
        passes = _Passes(encoding)
        m.submodules.passes = EnableInserter(moving)(passes)
        place, last = counter(m, "place", encoding.hypercolumns, self.i.valid)
        winner, scattered = self.i.payload, scatter(place)
        orientation = Mux(winner.amplitude == 0, scattered, winner.orientation)[: len(winner.orientation)]
        m.d.comb += ram.writes(place, Cat(orientation, winner.amplitude), self.i.valid)
        m.d.comb += ram.reads(passes.address, passes.read & moving), passes.stored.eq(ram.read_data)
        m.d.comb += passes.start.eq(self.i.valid & last), self.done.eq(passes.done & moving)
        m.d.comb += self.o.valid.eq(passes.o.valid), self.o.payload.eq(passes.o.payload)
        return m
