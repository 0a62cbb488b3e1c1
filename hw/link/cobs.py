"""Consistent overhead byte stuffing: frames in which zero occurs only as the delimiter."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import delayed, flags
from ..lib.ram import DualPortRam
from .queue import drain

# A frame's bytes, then one token with `end` and no data.
TOKEN = data.StructLayout({"data": 8, "end": 1})


class CobsDecoder(wiring.Component):
    """Any zero ends a frame, however malformed; a zero between frames gives nothing. A byte every two cycles."""

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(8)), "o": Out(stream.Signature(TOKEN))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        byte = self.i.payload
        left = Signal(8)
        zero_owed, inside = flags("zero_owed", "inside")
        at_code = delayed(m, left == 0)
        resting = Signal()
        m.d.comb += self.i.ready.eq(~self.o.valid & ~resting)
        m.d.sync += resting.eq(self.i.valid & self.i.ready)
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += inside.eq(byte != 0), self.o.payload.end.eq(byte == 0)
            m.d.sync += self.o.payload.data.eq(Mux(at_code, 0, byte)), left.eq(Mux(at_code, byte, left) - 1)
            with m.If(byte == 0):
                m.d.sync += self.o.valid.eq(inside), left.eq(0), zero_owed.eq(0)
            with m.Elif(at_code):
                m.d.sync += self.o.valid.eq(zero_owed), zero_owed.eq(byte != 0xFF)
            with m.Else():
                m.d.sync += self.o.valid.eq(1)
        return m


class CobsEncoder(wiring.Component):
    """Also the transmit queue: a block goes into a ring of `depth` bytes, and leaves once its length is filled in.

    Reset gives a lone zero, which ends any frame that it cut short. A byte every three cycles or so.
    """

    def __init__(self, depth: int = 512) -> None:
        if depth < 512 or depth & (depth - 1):
            raise ValueError(f"depth must be a power of two from 512, not {depth}")
        self._depth = depth
        super().__init__({"i": In(stream.Signature(TOKEN)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ring = ring = DualPortRam(depth=self._depth, width=8)
        head = Signal(range(self._depth), init=1)
        code_place = Signal(range(self._depth))
        tail = drain(m, ring, code_place, self.o)
        code, ending = Signal(8, name="code"), Signal(name="ending")
        # Counting in sixteenths of the ring is enough: one stays free, for what is written before `room` falls.
        room = delayed(m, (head[-4:] + 1)[:4] != tail[-4:])

        with m.FSM(init="close"):
            with m.State("take"):
                m.d.comb += self.i.ready.eq(room)
                m.d.comb += ring.write_address.eq(head), ring.write_data.eq(self.i.payload.data)
                with m.If(self.i.valid & room):
                    m.d.sync += ending.eq(self.i.payload.end)
                    m.next = "close"
                    with m.If(~self.i.payload.end & (self.i.payload.data != 0)):
                        m.d.comb += ring.write.eq(1)
                        m.d.sync += head.eq(head + 1), code.eq(code + 1)
                        m.next = "check"
            with m.State("check"):
                m.next = "take"
                with m.If(code == 0xFF):
                    m.next = "close"
            with m.State("close"):
                m.d.comb += ring.writes(code_place, code, when=1)
                m.d.sync += code_place.eq(head), head.eq(head + 1), code.eq(~ending), ending.eq(0)
                with m.If(~ending):
                    m.next = "take"
        return m
