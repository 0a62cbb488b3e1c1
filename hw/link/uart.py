"""A UART: eight data bits, no parity, one stop bit. A bit lasts `divisor` cycles."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import cdc, stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import flags, flow


def _bit_clock(m: Module, divisor: int, idle: Value, first: int) -> Value:
    """A pulse `first` cycles after `idle` falls, and every `divisor` cycles from then on."""
    timer, tick = Signal(range(divisor), name="timer"), Signal(name="tick")
    m.d.sync += timer.eq(timer - 1), tick.eq((timer == 1) & ~idle)
    with m.If(idle):
        m.d.sync += timer.eq(first - 1)
    with m.Elif(tick):
        m.d.sync += timer.eq(divisor - 1)
    return tick


class UartReceiver(wiring.Component):
    """`o` cannot be stalled. A byte with no stop bit is dropped."""

    def __init__(self, divisor: int) -> None:
        if divisor < 4:
            raise ValueError(f"a UART needs 4 or more cycles a bit, not {divisor}")
        self._divisor = divisor
        super().__init__({"rx": In(1, init=1), "o": Out(flow(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, busy = flags("line", "busy")
        m.submodules.synchronizer = cdc.FFSynchronizer(self.rx, line, init=1)
        tick = _bit_clock(m, self._divisor, ~busy, self._divisor // 2)
        place = Signal(range(10))  # the start bit, eight of data, the stop bit
        at_stop = place.matches("1--1")
        m.d.sync += self.o.valid.eq(tick & at_stop & line)
        with m.If(~busy):
            m.d.sync += busy.eq(~line), place.eq(0)
        with m.Elif(tick):
            m.d.sync += place.eq(place + 1), busy.eq(~at_stop & ((place != 0) | ~line))
        with m.If(tick & ~at_stop):
            m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], line))
        return m


class UartTransmitter(wiring.Component):
    """Bytes that are ready in time follow each other with no gap."""

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tick = _bit_clock(m, self._divisor, Value.cast(False), self._divisor)
        bits, empty = Signal(9, name="bits"), Signal(name="empty")
        m.d.sync += empty.eq(bits == 0)
        m.d.comb += self.i.ready.eq(tick & empty)
        with m.If(self.i.ready & self.i.valid):
            m.d.sync += self.tx.eq(0), bits.eq(Cat(self.i.payload, 1))
        with m.Elif(tick):
            m.d.sync += self.tx.eq(bits[0] | empty), bits.eq(bits >> 1)
        return m
