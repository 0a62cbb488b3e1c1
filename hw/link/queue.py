"""Bytes waiting in a ring of RAM.

These stand in for `amaranth.lib.fifo`. Its level counter and single-cycle read cost cells and speed that a full UP5K
lacks, the COBS encoder must go back and fill in a byte, and a platform could not replace its memory with its own.
"""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import delayed, flow
from ..lib.ram import DualPortRam


def drain(m: Module, ring: DualPortRam, end: Value, o: Any) -> Value:
    """Give `o` the ring's bytes up to `end`, one every three cycles at most. Gives the place of the next."""
    tail, waiting, fetched = Signal.like(end, name="tail"), Signal(name="waiting"), Signal(name="fetched")
    m.d.comb += ring.reads(tail, waiting & ~fetched & ~o.valid)
    m.d.comb += o.payload.eq(delayed(m, ring.read_data))  # a RAM's own output is too slow to decode
    m.d.sync += waiting.eq(tail != end), fetched.eq(ring.read), o.valid.eq(fetched | (o.valid & ~o.ready))
    with m.If(ring.read):
        m.d.sync += tail.eq(tail + 1)
    return tail


class ReceiveQueue(wiring.Component):
    """Holds `depth` - 1 bytes. It has no way to say that it is full: an overrun loses bytes, which the CRC shows."""

    def __init__(self, depth: int) -> None:
        if depth & (depth - 1):
            raise ValueError(f"depth must be a power of two, not {depth}")
        self._depth = depth
        super().__init__({"i": In(flow(8)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ring = ring = DualPortRam(depth=self._depth, width=8)
        head = Signal(range(self._depth))
        m.d.comb += ring.writes(head, self.i.payload, self.i.valid)
        with m.If(self.i.valid):
            m.d.sync += head.eq(head + 1)
        drain(m, ring, head, self.o)
        return m
