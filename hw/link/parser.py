"""From a request frame to a core's `command` and `i`."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import bit_at, delayed
from ..lib.stage import Stage
from ..shell.ports import OP_BITS, command_layout
from .bits import BitReader
from .cobs import TOKEN
from .protocol import CRC_BITS, HEADER, LinkOp, LinkStatus


class RequestParser(wiring.Component):
    """A command runs only if its header is intact and names the `fingerprint` held. Items then flow straight to the
    core, so no frame needs to fit a buffer; the status says afterwards whether they were intact.

    `answering` asks for a reply, `status_known` lets it end, and `answered` says that it has. `starved` asks to
    abort a command whose frame ended early. `stored` asks for `header.argument` to become the fingerprint.
    """

    def __init__(self, item_bits: int, op_bits: int = OP_BITS) -> None:
        self._op_bits = op_bits
        ports = {
            "i": In(stream.Signature(TOKEN)),
            "fingerprint": In(32),
            "stored": Out(1),
            "command": Out(stream.Signature(command_layout(op_bits))),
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
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.reader = reader = BitReader()
        wiring.connect(m, wiring.flipped(self.i), reader.i)
        bits, header = reader.o, self.header
        taken, stale, header_read = bits.valid & bits.ready, Signal(name="stale"), Signal(name="header_read")

        # Counts the header's bits, and later those after the last item: the padding and the CRC.
        place, recount = Signal(8, name="place"), Signal(name="recount")
        with m.If(recount):
            m.d.sync += place.eq(0)
        with m.Elif(taken & ~place[-1]):
            m.d.sync += place.eq(place + 1)
        assert HEADER.size + CRC_BITS == 1 << (len(place) - 1)

        shifted = Signal(HEADER.size - 32, reset_less=True)  # the fingerprint is compared as it passes, not kept
        m.d.comb += header.eq(shifted << 32)
        m.d.comb += self.command.payload.eq(Cat(header.op[:OP_BITS], header.argument, header.op[OP_BITS:]))
        for_core = delayed(m, header.op < 1 << self._op_bits)
        identify = delayed(m, header.op == LinkOp.IDENTIFY)
        set_fingerprint = delayed(m, header.op == LinkOp.SET_FINGERPRINT)
        intact = reader.crc_good & delayed(m, place[3:] == CRC_BITS >> 3)
        read = Stage(m, "read", wanted=bit_at(self.fingerprint, place), bit=bits.payload)
        read.flag(in_fingerprint=taken & (place[5:] == 0), header=header_read, frame=reader.ended)
        compared, checked = read.then("compared"), read.then("checked", reader.CRC_LATENCY)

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
                with m.If(compared.in_fingerprint & (compared.bit != compared.wanted)):
                    m.d.sync += stale.eq(1)
                with m.If(place[-1] | reader.ended):
                    m.d.comb += header_read.eq(1)
                    m.next = "check"
            with m.State("check"):
                with m.If(checked.header):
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
                with m.If(checked.frame):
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
        place, item = Signal(5, init=1, name="place"), self.items.payload
        full = place == self.header.item_bits[:5]
        with m.If(self.items.ready):
            m.d.sync += self.items.valid.eq(0)
        with m.If(taken):
            m.d.sync += place.eq(Mux(full, 1, place + 1)), self.items.valid.eq(full)
            m.d.sync += item.eq(Cat(Mux(place == n + 1, bit, item[n] & (place != 1)) for n in range(len(item))))
        with m.If(self.core_done):
            m.d.sync += place.eq(1)
