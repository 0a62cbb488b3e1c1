"""From a core's `o` and `result` to a reply frame."""

from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import counter, delayed
from .bits import BitWriter
from .cobs import TOKEN
from .protocol import HEARTBEAT_CYCLES


class ReplyWriter(wiring.Component):
    """Sends `sequence`, then `identity` or the core's items, then `trailer`. Both are whole bytes.

    Between replies it sends a heartbeat now and then, as long as there is `progress`, so that a host can tell a
    long job from a dead link.
    """

    def __init__(self, *, item_bits: int, identity_bits: int, trailer_bits: int) -> None:
        super().__init__(
            {
                "answering": In(1),
                "sequence": In(8),
                "identify": In(1),
                "identity": In(identity_bits),
                "items": In(stream.Signature(item_bits)),
                "item_bits": In(5),
                "trailer_known": In(1),
                "trailer": In(trailer_bits),
                "answered": Out(1),
                "progress": In(1),
                "o": Out(stream.Signature(TOKEN)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.writer = writer = BitWriter()
        wiring.connect(m, writer.o, wiring.flipped(self.o))
        _, beat_due = counter(m, HEARTBEAT_CYCLES, 1)
        progressed = Signal()
        m.d.sync += progressed.eq(self.progress | (progressed & ~beat_due))

        # A register stands between the wide selectors and the writer.
        put, bit, last = Signal(), Signal(), Signal()
        free = writer.ready | ~writer.put
        with m.If(free):
            m.d.sync += writer.put.eq(put), writer.bit.eq(bit)
        place = Signal(range(max(len(self.identity), len(self.trailer))))
        with m.If(put & free):
            m.d.sync += place.eq(Mux(last, 0, place + 1))

        top_bit = delayed(m, (self.item_bits - 1)[:5])

        def send(value: Value, then: str) -> None:
            width = (len(value) - 1).bit_length()
            m.d.comb += (
                put.eq(1),
                bit.eq(value.bit_select(place[:width], 1)),
                last.eq(place[:width] == len(value) - 1),
            )
            with m.If(free & last):
                m.next = then

        with m.FSM():
            with m.State("idle"):
                m.d.comb += writer.beat.eq(beat_due & progressed)
                with m.If(self.answering & (self.items.valid | self.trailer_known)):
                    m.next = "sequence"
            with m.State("sequence"):
                send(self.sequence, "choose")
            with m.State("choose"):
                m.next = "items"
                with m.If(self.identify):
                    m.next = "identity"
            with m.State("identity"):
                send(self.identity, "trailer")
            with m.State("items"):
                m.d.comb += put.eq(self.items.valid), last.eq(place[:5] == top_bit)
                m.d.comb += bit.eq(Cat(self.items.payload, C(0, 1)).bit_select(place[:5], 1))
                m.d.comb += self.items.ready.eq(free & last)
                with m.If(self.trailer_known & ~writer.put):
                    m.next = "pad"
            with m.State("pad"):
                m.d.comb += put.eq(~writer.put & ~writer.aligned), last.eq(1)
                with m.If(~writer.put & writer.aligned):
                    m.next = "trailer"
            with m.State("trailer"):
                send(self.trailer, "seal")
            with m.State("seal"):
                m.d.comb += writer.seal.eq(~writer.put)
                with m.If(writer.seal & writer.ready):
                    m.next = "done"
            with m.State("done"):
                m.d.comb += self.answered.eq(1)
                m.next = "idle"
        return m
