"""The recognizer, as one component."""

from typing import Any

from amaranth import Module, Mux, ResetInserter
from amaranth.lib import wiring

from ...model.recognizer.config import RecognizerConfig
from .commands import recognizer_ports
from .control import Control
from .encoder import Encoder
from .matcher import Extent, Matcher


class RecognizerCore(wiring.Component):
    """Codes frames, stores them and finds the best matches. Ports and commands: docs/recognizer-core.md."""

    def __init__(self, config: RecognizerConfig) -> None:
        self.config = config
        super().__init__(recognizer_ports(config))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.control = control = Control(self.config)
        m.submodules.extent = extent = Extent(self.config)
        encoder, matcher = Encoder(self.config), Matcher(self.config)
        m.submodules.encoder = ResetInserter(control.clear)(encoder)
        m.submodules.matcher = ResetInserter(control.clear)(matcher)
        wiring.connect(m, wiring.flipped(self.command), control.command)
        m.d.comb += [
            control.abort.eq(self.abort),
            control.count.eq(extent.o.count),
            control.done.eq(matcher.done),
            control.drained.eq(~self.o.valid),
            matcher.store.eq(control.stores),
            matcher.extent.eq(extent.o),
            matcher.go.eq(~self.o.valid),
            extent.grow.eq((matcher.done & control.stores) | control.regrow),
            extent.empty.eq(control.empty),
            self.result.valid.eq(control.status.valid),
            self.result.payload.status.eq(control.status.payload),
            self.result.payload.count.eq(extent.o.count),
            control.status.ready.eq(self.result.ready),
        ]
        self._input(m, control, encoder, matcher)
        self._output(m, control, encoder, matcher)
        return m

    def _input(self, m: Module, control: Control, encoder: Encoder, matcher: Matcher) -> None:
        """Pixels go to the encoder, and codes straight to the matcher."""
        codes, offered = control.takes_codes, self.i.valid & control.taking
        echo_free = ~(control.gives_codes & self.o.valid)
        m.d.comb += [
            self.i.ready.eq(control.taking & Mux(codes, matcher.i.ready, encoder.i.ready)),
            encoder.i.valid.eq(offered & ~codes),
            encoder.i.payload.eq(self.i.payload),
            encoder.o.ready.eq(matcher.i.ready & echo_free),
            matcher.i.valid.eq(Mux(codes, offered, encoder.o.valid & echo_free)),
            matcher.i.payload.eq(Mux(codes, self.i.payload, encoder.o.payload)),
            control.taken.eq(Mux(codes, matcher.taken, encoder.taken)),
        ]

    def _output(self, m: Module, control: Control, encoder: Encoder, matcher: Matcher) -> None:
        """A register that no abort clears. It fills only when empty, so `o.ready` reaches nothing else."""
        echo = control.gives_codes & encoder.o.valid & matcher.i.ready
        m.d.comb += matcher.o.ready.eq(~self.o.valid)
        with m.If(~self.o.valid):
            m.d.sync += self.o.valid.eq((echo | matcher.o.valid) & ~control.clear)
            m.d.sync += self.o.payload.eq(Mux(matcher.o.valid, matcher.o.payload, encoder.o.payload))
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
