"""From a request frame to a core's `command` and `i`."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import bit_at, delayed, delayed_flag
from ..shell.ports import COMMAND
from .bits import BitReader
from .cobs import TOKEN
from .protocol import CRC_BITS, HEADER, LinkOp, LinkStatus


class RequestParser(wiring.Component):
    """A command runs only if its header is intact and names the `fingerprint` held. Items then flow straight to the
    core, so no frame needs to fit a buffer; the status says afterwards whether they were intact.

    `answering` asks for a reply, `status_known` lets it end, and `answered` says that it has. `starved` asks to
    abort a command whose frame ended early. `stored` asks for `header.argument` to become the fingerprint.
    """

    def __init__(self, item_bits: int) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(TOKEN)),
                "fingerprint": In(32),
                "stored": Out(1),
                "command": Out(stream.Signature(COMMAND)),
                "items": Out(stream.Signature(item_bits)),
                "core_busy": In(1),
                "core_done": In(1),
                "starved": Out(1),
                "header": Out(HEADER),
                "identify": Out(1),
                "answering": Out(1),
                "status_known": Out(1),
                "status": Out(2),
                "answered": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.reader = reader = BitReader()
        wiring.connect(m, wiring.flipped(self.i), reader.i)
        bits, header = reader.o, self.header
        taken, stale, header_read = bits.valid & bits.ready, Signal(), Signal()

        # Counts the header's bits, and later those after the last item: the padding and the CRC.
        place, recount = Signal(8), Signal()
        with m.If(recount):
            m.d.sync += place.eq(0)
        with m.Elif(taken & ~place[-1]):
            m.d.sync += place.eq(place + 1)
        assert HEADER.size + CRC_BITS == 1 << (len(place) - 1)

        shifted = Signal(HEADER.size - 32, reset_less=True)  # the fingerprint is compared as it passes, not kept
        m.d.comb += header.eq(shifted << 32), self.command.payload.eq(Cat(header.op[:4], header.argument))
        for_core, identify, set_fingerprint = (
            delayed(m, test)
            for test in (header.op < 16, header.op == LinkOp.IDENTIFY, header.op == LinkOp.SET_FINGERPRINT)
        )
        intact = reader.crc_good & delayed(m, place[3:] == CRC_BITS >> 3)
        wanted_bit = delayed(m, bit_at(self.fingerprint, place))
        mismatch = delayed_flag(m, taken & (place[5:] == 0)) & (delayed(m, bits.payload) != wanted_bit)
        header_checked, frame_checked = delayed_flag(m, header_read, 2), delayed_flag(m, reader.ended, 2)

        with m.FSM():
            with m.State("recover"):
                m.d.comb += recount.eq(1), reader.restart.eq(1)
                m.d.sync += stale.eq(0), self.identify.eq(0)
                with m.If(~self.core_busy):
                    m.next = "header"
            with m.State("header"):
                m.d.comb += bits.ready.eq(~place[-1])
                with m.If(taken & (place[5:7] != 3)):
                    m.d.sync += shifted.eq(Cat(shifted[1:], bits.payload))
                with m.If(mismatch):
                    m.d.sync += stale.eq(1)
                with m.If(place[-1] | reader.ended):
                    m.d.comb += header_read.eq(1)
                    m.next = "check"
            with m.State("check"):
                with m.If(header_checked):
                    m.d.comb += recount.eq(1), reader.restart.eq(1)
                    m.d.sync += self.status.eq(LinkStatus.OK), self.answering.eq(1)
                    m.next = "skip"
                    with m.If(~(place[-1] & reader.crc_good & (for_core | identify | set_fingerprint))):
                        m.d.sync += self.status.eq(LinkStatus.CORRUPT)
                    with m.Elif(identify):
                        m.d.sync += self.identify.eq(1)
                    with m.Elif(stale):
                        m.d.sync += self.status.eq(LinkStatus.STALE)
                    with m.Elif(set_fingerprint):
                        m.d.comb += self.stored.eq(1)
                    with m.Else():
                        m.next = "command"
            with m.State("command"):
                m.d.comb += self.command.valid.eq(1)
                with m.If(self.command.ready):
                    m.next = "items"
            with m.State("items"):
                m.d.comb += bits.ready.eq(~self.items.valid), recount.eq(self.items.valid & self.items.ready)
                self._gather_item(m, taken, bits.payload)
                with m.If(self.core_done):
                    m.d.sync += self.items.valid.eq(0)
                    m.next = "skip"
            with m.State("skip"):
                m.d.comb += bits.ready.eq(1)
                with m.If(frame_checked):
                    with m.If(~intact & (self.status == LinkStatus.OK)):
                        m.d.sync += self.status.eq(LinkStatus.CORRUPT)
                    m.next = "answer"
            with m.State("answer"):
                m.d.comb += self.status_known.eq(1)
                with m.If(self.answered):
                    m.d.comb += reader.next_frame.eq(1)
                    m.d.sync += self.answering.eq(0)
                    m.next = "recover"
        m.d.sync += self.starved.eq(reader.ended & self.items.ready & ~self.items.valid)
        return m

    def _gather_item(self, m: Module, taken: Value, bit: Value) -> None:
        place, item = Signal(5, init=1), self.items.payload
        full = place == self.header.item_bits[:5]
        with m.If(self.items.ready):
            m.d.sync += self.items.valid.eq(0)
        with m.If(taken):
            m.d.sync += place.eq(Mux(full, 1, place + 1)), self.items.valid.eq(full)
            m.d.sync += item.eq(Cat(Mux(place == n + 1, bit, item[n] & (place != 1)) for n in range(len(item))))
        with m.If(self.core_done):
            m.d.sync += place.eq(1)
