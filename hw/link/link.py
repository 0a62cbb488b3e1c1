"""A core behind two UART pins."""

from typing import Any

from amaranth import C, Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import delayed_flag
from ..shell.ports import payload_bits
from ..shell.stopwatch import stopwatch
from .cobs import CobsDecoder, CobsEncoder
from .parser import RequestParser
from .protocol import BREAK_ZEROS, MAGIC, VERSION, describe
from .queue import ReceiveQueue
from .uart import UartReceiver, UartTransmitter
from .writer import ReplyWriter

TRANSMIT_BYTES = 512


class SerialLink(wiring.Component):
    """Serves `core`, which has the ports of `hw.shell.ports` and a `config`. A bit on the line lasts `divisor` cycles.

    Up to `receive_bytes` may wait while the core is busy. A run of zeros is a break: it empties both queues and
    aborts the core. `busy` and `loaded` (a fingerprint is set) are for LEDs.
    """

    def __init__(self, core: Any, *, divisor: int, receive_bytes: int = 1024) -> None:
        self.core, self.divisor, self._receive_bytes = core, divisor, receive_bytes
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "busy": Out(1), "loaded": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self.core
        m.submodules.receiver = receiver = UartReceiver(self.divisor)
        m.submodules.transmitter = transmitter = UartTransmitter(self.divisor)
        m.d.comb += receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)

        fingerprint = Signal(32)
        cycles, working = stopwatch(m, core)
        fixed = MAGIC + bytes([VERSION, len(describe(core.config))]) + self._receive_bytes.to_bytes(4, "little")
        identity = Cat(_constant(fixed), fingerprint, _constant(describe(core.config)))
        queue = ReceiveQueue(self._receive_bytes)
        decoder, encoder = CobsDecoder(), CobsEncoder(TRANSMIT_BYTES)
        parser = RequestParser(payload_bits(core.i), payload_bits(core.command) - len(core.command.payload.argument))
        trailer = Cat(core.result.payload, C(0, -payload_bits(core.result) % 8), cycles, parser.status, C(0, 6))
        replier = ReplyWriter(item_bits=payload_bits(core.o), identity_bits=len(identity), trailer_bits=len(trailer))

        arrived = receiver.o.valid
        broken = self._break(m, receiver.o)
        parts = {"queue": queue, "decoder": decoder, "parser": parser, "replier": replier, "encoder": encoder}
        for name, part in parts.items():
            m.submodules[name] = ResetInserter(broken)(part)
        wiring.connect(m, receiver.o, queue.i)
        wiring.connect(m, queue.o, decoder.i)
        wiring.connect(m, decoder.o, parser.i)
        wiring.connect(m, parser.command, core.command)
        wiring.connect(m, parser.items, core.i)
        wiring.connect(m, replier.o, encoder.i)
        wiring.connect(m, encoder.o, transmitter.i)

        orphaned = Signal()  # the core is still on a command that a break has cancelled
        m.d.sync += orphaned.eq(self.busy & ~parser.answering)
        with m.If(core.command.valid & core.command.ready):
            m.d.sync += self.busy.eq(1)
        with m.Elif(core.result.valid & core.result.ready):
            m.d.sync += self.busy.eq(0)
        with m.If(delayed_flag(m, parser.stored)):
            m.d.sync += fingerprint.eq(parser.header.argument)
        m.d.sync += self.loaded.eq(fingerprint != 0)
        m.d.comb += [
            core.abort.eq(parser.starved | orphaned),
            core.o.ready.eq(replier.items.ready | orphaned),
            core.result.ready.eq(replier.answered | orphaned),
            parser.fingerprint.eq(fingerprint),
            parser.core_busy.eq(self.busy),
            parser.core_done.eq(delayed_flag(m, core.result.valid)),
            parser.answered.eq(replier.answered),
            replier.answering.eq(parser.answering),
            replier.sequence.eq(parser.header.sequence),
            replier.identify.eq(parser.identify),
            replier.identity.eq(identity),
            replier.items.valid.eq(core.o.valid),
            replier.items.payload.eq(core.o.payload),
            replier.item_bits.eq(parser.header.reply_bits),
            replier.trailer_known.eq(parser.status_known),
            replier.trailer.eq(trailer),
            replier.progress.eq(working | arrived),
        ]
        return m

    def _break(self, m: Module, received: Any) -> Value:
        """A pulse for each zero that makes, or follows, a run of `BREAK_ZEROS`."""
        zeros, arrived = Signal(range(BREAK_ZEROS), name="zeros"), received.valid
        is_zero, enough = received.payload == 0, zeros == BREAK_ZEROS - 1
        with m.If(arrived):
            m.d.sync += zeros.eq(Mux(is_zero, zeros + ~enough, 0))
        return delayed_flag(m, arrived & is_zero & enough)


def _constant(content: bytes) -> Value:
    return C(int.from_bytes(content, "little"), 8 * len(content))
