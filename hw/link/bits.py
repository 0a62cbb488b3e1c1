"""Frames a bit at a time, lowest first. The line is far slower than the clock, and this takes little logic."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import counter, delayed, delayed_flag, flags
from ..lib.stage import Stage
from .cobs import TOKEN
from .protocol import CRC_BITS


class BitReader(wiring.Component):
    """Gives a frame's bits on `o`, and then holds `ended` high until `next_frame`.

    `crc_good` says that the bits since `restart` end in their CRC, `CRC_LATENCY` cycles after the last has left `o`.
    """

    CRC_LATENCY = 2

    def __init__(self) -> None:
        ports = {
            "i": In(stream.Signature(TOKEN)),
            "o": Out(stream.Signature(1)),
            "ended": Out(1),
            "next_frame": In(1),
            "restart": In(1),
            "crc_good": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=1).create()
        taken, byte = self.o.valid & self.o.ready, Signal(8, reset_less=True, name="byte")
        _, last = counter(m, "bit", 8, taken)
        fed = Stage(m, "taken", bit=byte[0]).flag(valid=taken, restart=self.restart).then("fed")
        checked = fed.then("divided").then("checked", good=crc.match_detected).expect(self.CRC_LATENCY, since=fed)
        m.d.comb += self.i.ready.eq(~self.o.valid & ~self.ended), self.o.payload.eq(byte[0])
        m.d.comb += crc.valid.eq(fed.valid), crc.data.eq(fed.bit), crc.start.eq(fed.restart)
        m.d.comb += self.crc_good.eq(checked.good)
        with m.If(self.i.ready):
            m.d.sync += byte.eq(self.i.payload.data)
            m.d.sync += self.o.valid.eq(self.i.valid & ~self.i.payload.end)
            m.d.sync += self.ended.eq(self.i.valid & self.i.payload.end)
        with m.If(taken):
            m.d.sync += byte.eq(byte >> 1), self.o.valid.eq(~last)
        with m.If(self.next_frame):
            m.d.sync += self.ended.eq(0)
        return m


class BitWriter(wiring.Component):
    """Takes a bit whenever `ready` and `put`. `seal`, on a byte boundary, adds the CRC and ends the frame.

    `heartbeat`, between frames, sends an empty one.
    """

    def __init__(self) -> None:
        ports = {
            "ready": Out(1),
            "put": In(1),
            "bit": In(1),
            "aligned": Out(1, init=1),
            "seal": In(1),
            "heartbeat": In(1),
            "o": Out(stream.Signature(TOKEN)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=1).create()
        token, free = self.o.payload, ~self.o.valid
        shift, bit, checking = flags("shift", "bit", "checking")
        _, byte_full = counter(m, "bit", 8, shift)
        _, last_crc_bit = counter(m, "crc_bit", CRC_BITS, checking)
        m.d.comb += crc.valid.eq(delayed_flag(m, self.ready & self.put)), crc.data.eq(delayed(m, self.bit))
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(shift):
            m.d.sync += token.data.eq(Cat(token.data[1:], bit)), token.end.eq(0)
            m.d.sync += self.o.valid.eq(byte_full), self.aligned.eq(byte_full)

        with m.FSM():
            with m.State("body"):
                m.d.comb += self.ready.eq(free), shift.eq(free & self.put), bit.eq(self.bit)
                with m.If(free & self.seal):
                    m.next = "crc"
                with m.Elif(free & self.heartbeat):
                    m.next = "end"
            with m.State("crc"):
                m.d.comb += checking.eq(free), shift.eq(free), bit.eq(crc.crc[0])
                # Feeding the register its own lowest bit makes it a plain shift register.
                m.d.comb += crc.valid.eq(free), crc.data.eq(~crc.crc[0])
                with m.If(free & last_crc_bit):
                    m.next = "end"
            with m.State("end"):
                m.d.comb += crc.start.eq(1)
                with m.If(free):
                    m.d.sync += self.o.valid.eq(1), token.end.eq(1)
                    m.next = "body"
        return m
