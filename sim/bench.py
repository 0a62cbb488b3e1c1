"""A core between one input and one output stream, so that either simulator needs to know only those two."""

from enum import IntEnum
from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..hw.shell.ports import payload_bits
from ..hw.shell.stopwatch import stopwatch


class Kind(IntEnum):
    ITEM = 0
    COMMAND = 1
    ABORT = 2  # after `payload` cycles
    RESET = 3  # likewise
    SEED = 4
    STALL = 5  # of each 256 cycles


INPUT = data.StructLayout({"payload": 56, "kind": 8})


def bench_ports(output_words: int) -> dict[str, wiring.Member]:
    """Output comes in 64-bit words. Bit 0 marks the end of a reply."""
    return {"i": In(stream.Signature(64)), "o": Out(stream.Signature(64 * output_words, always_ready=True))}


class CoreBench(wiring.Component):
    """Runs one command at a time, stalling each of the core's streams at random, and drops items left over.

    An output's first word is a mark, a flag for a command cut short by reset, and the cycle count. The rest is
    an item or, with the mark, the result.
    """

    def __init__(self, core: Any) -> None:
        self._core = core
        super().__init__(bench_ports(1 + -(-payload_bits(core.result) // 64)))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, word = self._core, INPUT(self.i.payload)
        reset, busy = Signal(), Signal()
        m.submodules.core = ResetInserter(reset)(core)
        cycles, _ = stopwatch(m, core)
        offer, take_item, take_result = self._chances(m, word)

        offered = Signal()  # a stream may not withdraw what it has offered
        offering = self.i.valid & (offer | offered) & ~reset
        m.d.sync += offered.eq(offering & ~self.i.ready)
        m.d.comb += core.command.payload.eq(word.payload), core.i.payload.eq(word.payload)
        with m.Switch(word.kind):
            with m.Case(Kind.ITEM):
                m.d.comb += core.i.valid.eq(offering & busy), self.i.ready.eq(core.i.valid & core.i.ready | ~busy)
            with m.Case(Kind.COMMAND):
                m.d.comb += core.command.valid.eq(offering & ~busy)
                m.d.comb += self.i.ready.eq(core.command.valid & core.command.ready)
            with m.Default():
                m.d.comb += self.i.ready.eq(~busy)

        ended = Mux(reset, busy, core.result.valid & take_result)
        with m.If(core.command.valid & core.command.ready | ended):
            m.d.sync += busy.eq(~ended)
        m.d.comb += core.o.ready.eq(take_item), core.result.ready.eq(take_result)
        self._interrupt(m, word, busy, reset)

        head = Signal(64)
        m.d.comb += head.eq(Cat(ended, reset, cycles))
        m.d.sync += self.o.valid.eq(ended | core.o.valid & take_item)
        m.d.sync += self.o.payload.eq(Cat(head, Mux(ended, core.result.payload, core.o.payload)))
        return m

    def _taken(self, word: Any, kind: Kind) -> Value:
        return self.i.valid & self.i.ready & (word.kind == kind)

    def _chances(self, m: Module, word: Any) -> list[Value]:
        dice, stall = Signal(48), Signal(8)
        m.d.sync += dice.eq(dice * 0x5DEECE66D + 11)
        with m.If(self._taken(word, Kind.SEED)):
            m.d.sync += dice.eq(word.payload)
        with m.If(self._taken(word, Kind.STALL)):
            m.d.sync += stall.eq(word.payload)
        return [dice[start : start + 8] >= stall for start in (40, 32, 24)]

    def _interrupt(self, m: Module, word: Any, busy: Value, reset: Value) -> None:
        """An armed interruption counts down during the next command, and lapses when that ends."""
        left, aborting, resetting = Signal(40), Signal(), Signal()
        with m.If(self._taken(word, Kind.ABORT) | self._taken(word, Kind.RESET)):
            m.d.sync += (
                left.eq(word.payload),
                aborting.eq(word.kind == Kind.ABORT),
                resetting.eq(word.kind == Kind.RESET),
            )
        with m.Elif(self.o.valid & self.o.payload[0]):
            m.d.sync += aborting.eq(0), resetting.eq(0)
        with m.Elif(busy & (left != 0)):
            m.d.sync += left.eq(left - 1)
        due = busy & (left == 0)
        m.d.comb += self._core.abort.eq(due & aborting), reset.eq(due & resetting)
