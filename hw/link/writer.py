"""From a core's `o` and `result` to a reply frame."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import bit_at, counter, delayed, delayed_flag
from ..lib.stage import Stage
from .bits import BitWriter
from .cobs import TOKEN
from .protocol import HEARTBEAT_CYCLES


def _byte_at(bits: Value, place: Value) -> Value:
    return Cat(bit_at(bits[offset::8], place[3:]) for offset in range(8))


class ReplyWriter(wiring.Component):
    """Sends a reply: `sequence`, then `identity` or the core's items, then `trailer`, each padded to whole bytes.

    Between replies it sends an empty frame now and then while there is `progress`, to show that a long job is alive.
    """

    def __init__(self, *, item_bits: int, identity_bits: int, trailer_bits: int) -> None:
        ports = {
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
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.writer = writer = BitWriter()
        wiring.connect(m, writer.o, wiring.flipped(self.o))
        _, heartbeat_due = counter(m, "heartbeat", HEARTBEAT_CYCLES, 1)
        progressed = Signal()
        m.d.sync += progressed.eq(self.progress | (progressed & ~heartbeat_due))

        # A bit takes two cycles: one to select it and see whether it ends its field, and one to hand it over.
        place = Signal(range(max(len(self.identity), len(self.trailer))))
        selecting, ending = ~writer.put, Signal(name="ending")
        handed = writer.put & writer.ready
        with m.If(handed):
            m.d.sync += writer.put.eq(0), place.eq(Mux(ending, 0, place + 1))
        m.d.sync += self.items.ready.eq(0), self.answered.eq(0), writer.heartbeat.eq(0)
        top_item_bit = delayed(m, (self.item_bits - 1)[:5])

        item_bit, item_ends = bit_at(self.items.payload, place), place[:5] == top_item_bit
        # The other fields are wide, and get two cycles more: one to select the byte, and one for the bit.
        rested = selecting & delayed(m, selecting & delayed(m, selecting, name="selected"), name="rested")
        placed = Stage(m, "placed")

        due = delayed_flag(m, self.answering & ~self.answered & (self.items.valid | self.trailer_known))

        def send(bit: Any, ends: Any, offered: Any) -> None:
            with m.If(selecting):
                m.d.sync += writer.put.eq(offered), writer.bit.eq(bit), ending.eq(ends)

        def send_field(name: str, then: str) -> None:
            field = getattr(self, name)
            in_byte = placed.then(f"{name}_byte", byte=_byte_at(field, place), ends=place == len(field) - 1)
            send(in_byte.then(name, bit=bit_at(in_byte.byte, place)).bit, in_byte.ends, rested)
            with m.If(handed & ending):
                m.next = then

        with m.FSM():
            with m.State("idle"):
                m.d.sync += writer.heartbeat.eq(heartbeat_due & progressed)
                with m.If(due & ~self.answered):
                    m.next = "sequence"
            with m.State("sequence"):
                send_field("sequence", "choose")
            with m.State("choose"):
                m.next = "items"
                with m.If(self.identify):
                    m.next = "identity"
            with m.State("identity"):
                send_field("identity", "trailer")
            with m.State("items"):
                send(item_bit, item_ends, self.items.valid & ~self.items.ready)
                m.d.sync += self.items.ready.eq(handed & ending)
                with m.If(selecting & self.trailer_known):
                    m.next = "pad"
            with m.State("pad"):
                send(0, 1, ~writer.aligned)
                with m.If(selecting & writer.aligned):
                    m.next = "trailer"
            with m.State("trailer"):
                send_field("trailer", "seal")
            with m.State("seal"):
                m.d.comb += writer.seal.eq(1)
                with m.If(writer.ready):
                    m.d.sync += self.answered.eq(1)
                    m.next = "idle"
        return m
