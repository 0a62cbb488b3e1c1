"""Equation (10): the winner of each hypercolumn, and the choice of the strongest."""

from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.coding import scatter
from ...model.recognizer.config import ACTIVITY_BITS, Encoding
from ..lib.pipeline import counter, delayed, delayed_flag
from ..lib.ram import DualPortRam
from .streams import ACTIVITY, flow, winner_layout
from .timing import pass_cycles


class Winner(wiring.Component):
    """M: the first of a hypercolumn's strongest filters, with its sign, two cycles after the last one."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(ACTIVITY)), "o": Out(flow(winner_layout(encoding)))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        valid, best = delayed_flag(m, self.i.valid), self.o.payload
        amplitude, negative = delayed(m, abs(self.i.payload)), delayed(m, self.i.payload < 0)
        cell, last = counter(m, self._encoding.filters, valid)
        with m.If(valid & ((cell == 0) | (amplitude > best.amplitude))):
            m.d.sync += best.amplitude.eq(amplitude), best.orientation.eq(Cat(cell, negative))
        m.d.sync += self.o.valid.eq(valid & last)
        return m


class Cut(wiring.Component):
    """Finds the `quota` strongest amplitudes without sorting them.

    Each pass tries one `bit` of the threshold, from the top, and ends with `decide`. In the pass after those,
    `bit` is zero, and `chosen` follows each amplitude by a cycle. Ties at the threshold go to the first.
    """

    def __init__(self, quota: int, total: int) -> None:
        self._quota, self._total = quota, total
        super().__init__({"i": In(flow(ACTIVITY_BITS)), "bit": In(ACTIVITY_BITS), "decide": In(1), "chosen": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        threshold, reached = Signal(ACTIVITY_BITS), Signal(range(self._total + 1))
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
        super().__init__(
            {
                "start": In(1),
                "read": Out(1),
                "address": Out(range(encoding.hypercolumns)),
                "stored": In(winner_layout(encoding)),
                "o": Out(flow(encoding.symbol_bits)),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        encoding, running, bit = self._encoding, Signal(), Signal(ACTIVITY_BITS)
        place, pass_done = counter(m, pass_cycles(encoding), running)
        with m.If(self.start):
            m.d.sync += running.eq(1), bit.eq(1 << (ACTIVITY_BITS - 1))
        with m.If(pass_done):
            m.d.sync += running.eq(bit != 0), bit.eq(bit >> 1)
        m.d.comb += [
            self.read.eq(running & (place < encoding.hypercolumns)),
            self.address.eq(place),
            self.done.eq(pass_done & (bit == 0)),
        ]

        valid, amplitude = delayed_flag(m, self.read, 2), delayed(m, self.stored.amplitude)
        cuts = [Cut(quota, encoding.hypercolumns) for quota in encoding.quotas]
        m.submodules += cuts
        for cut in cuts:
            m.d.comb += cut.i.valid.eq(valid), cut.i.payload.eq(amplitude)
            m.d.comb += cut.bit.eq(bit), cut.decide.eq(pass_done)
        symbol = Cat(delayed(m, self.stored.orientation, 2), sum(cut.chosen for cut in cuts))
        m.d.sync += self.o.payload.eq(Mux(cuts[0].chosen, symbol, 0))
        m.d.sync += self.o.valid.eq(delayed_flag(m, valid) & (bit == 0))
        return m


class Coder(wiring.Component):
    """G: a frame's winners in, its symbols out. The next frame's winners may come once `done` has pulsed."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__(
            {"i": In(flow(winner_layout(encoding))), "o": Out(stream.Signature(encoding.symbol_bits)), "done": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        encoding, moving = self._encoding, self.o.ready | ~self.o.valid
        m.submodules.winners = ram = DualPortRam(depth=encoding.hypercolumns, width=winner_layout(encoding).size)
        passes = _Passes(encoding)
        m.submodules.passes = EnableInserter(moving)(passes)
        place, last = counter(m, encoding.hypercolumns, self.i.valid)
        winner, scattered = self.i.payload, scatter(place)
        orientation = Mux(winner.amplitude == 0, scattered, winner.orientation)[: len(winner.orientation)]
        m.d.comb += [
            ram.write.eq(self.i.valid),
            ram.write_address.eq(place),
            ram.write_data.eq(Cat(orientation, winner.amplitude)),
            ram.read.eq(passes.read & moving),
            ram.read_address.eq(passes.address),
            passes.start.eq(self.i.valid & last),
            passes.stored.eq(ram.read_data),
            self.o.valid.eq(passes.o.valid),
            self.o.payload.eq(passes.o.payload),
            self.done.eq(passes.done & moving),
        ]
        return m
