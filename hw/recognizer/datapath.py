"""The recognizer without its command shell."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring

from ...model.recognizer.config import RecognizerConfig
from ...model.recognizer.patterns import Patterns
from ..lib.pipeline import delayed
from ..lib.stage import Stage
from .commands import (
    BATCH_BITS,
    GIVES_CODES,
    GIVES_MATCHES,
    JOBS,
    JUDGES,
    RULING,
    STORES,
    TAKES_CODES,
    recognizer_commands,
)
from .encoder import Encoder
from .matcher import Extent, Matcher
from .verdict.tags import Checksum


class RecognizerDatapath(wiring.Component):
    """Pixels go through the encoder to the matcher, and codes go straight to it. `o` must be taken at half rate."""

    def __init__(self, config: RecognizerConfig, preload: Patterns | None = None) -> None:
        self._config, self._preload = config, preload
        super().__init__(recognizer_commands(config).datapath_ports())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, control, preload = self._config, self.control, self._preload
        encoder, matcher = Encoder(config), Matcher(config, preload)
        m.submodules.extent = extent = Extent(config, len(preload.codes) if preload else 0)
        m.submodules.encoder = ResetInserter(control.clear)(encoder)
        m.submodules.matcher = ResetInserter(control.clear)(matcher)
        traits = {"takes_codes": TAKES_CODES, "gives_codes": GIVES_CODES, "stores": STORES, "lists": GIVES_MATCHES}
        takes_codes, gives_codes, stores, lists, judges = (
            delayed(m, Cat(control.op == op for op in ops).any(), name=name)
            for name, ops in (traits | {"judges": JUDGES * config.verdict}).items()
        )
        self._allow(m, extent.o.count)
        taken = Mux(takes_codes, matcher.taken, encoder.taken)
        taking = self._count_batch(m, taken, matcher.done)
        if config.verdict:
            taking &= ~self._tag(m, matcher, taken)
        offered, echo_free = self.i.valid & taking, ~gives_codes | self.o.ready
        echo = gives_codes & encoder.o.valid & matcher.i.ready
        m.d.comb += [
            self.i.ready.eq(taking & Mux(takes_codes, matcher.i.ready, encoder.i.ready)),
            encoder.i.valid.eq(offered & ~takes_codes),
            encoder.i.payload.eq(self.i.payload),
            encoder.o.ready.eq(matcher.i.ready & echo_free),
            matcher.i.valid.eq(Mux(takes_codes, offered, encoder.o.valid & echo_free)),
            matcher.i.payload.eq(Mux(takes_codes, self.i.payload, encoder.o.payload)),
            matcher.store.eq(stores),
            matcher.list.eq(lists),
            matcher.judge.eq(judges),
            matcher.extent.eq(extent.o),
            matcher.go.eq(self.o.ready),
            matcher.o.ready.eq(self.o.ready),
            extent.grow.eq((matcher.done & stores) | self._keep(m, extent)),
            self.o.valid.eq((echo | matcher.o.valid) & ~control.clear),
            self.o.payload.eq(Mux(matcher.o.valid, matcher.o.payload, encoder.o.payload)),
            self.result.count.eq(extent.o.count),
            *(self.result[name].eq(matcher.ruling[name]) for name in RULING.members),
        ]
        return m

    def _allow(self, m: Module, count: Value) -> None:
        allow, batch = self.control.allow, self.control.argument[:BATCH_BITS]
        taken = Stage(m, "taken", short=self.control.argument[BATCH_BITS:] == 0, positive=batch != 0)
        measured = taken.then("measured", total=count + batch, stored=batch <= count)
        for op in (op for op in JOBS if self._config.verdict or op not in JUDGES):
            possible = measured.total <= self._config.capacity if op in STORES else count != 0
            m.d.comb += allow[op.name].eq(measured.short & measured.positive & possible)
        m.d.comb += allow.KEEP.eq(measured.short & measured.stored)
        if self._config.verdict:
            value = self.control.argument[BATCH_BITS:]
            checked = taken.then("checked", whole=batch == count, is_class=value < self._config.capacity)
            is_index = measured.stored & ~checked.whole
            m.d.comb += allow.SET_CHECKSUM.eq(is_index), allow.SET_CLASS.eq(is_index & checked.is_class)

    def _tag(self, m: Module, matcher: Matcher, taken: Value) -> Value:
        """A new pattern gets the checksum of its items, and a class of its own. Gives a flag that holds up `i`."""
        control, tagging, checksum = self.control, matcher.tagging, Checksum()
        m.submodules.checksum = ResetInserter(control.clear)(checksum)
        m.d.comb += checksum.i.valid.eq(self.i.valid & self.i.ready), checksum.i.payload.eq(self.i.payload)
        m.d.comb += checksum.last.eq(taken), checksum.release.eq(matcher.done), matcher.checksum.eq(checksum.o)
        stored, count, value = matcher.done & matcher.store, matcher.extent.count, control.argument[BATCH_BITS:]
        m.d.comb += [
            tagging.index.eq(Mux(matcher.store, count, control.argument)),
            tagging.label.eq(Mux(matcher.store, count, value)),
            tagging.checksum.eq(Mux(matcher.store, checksum.o, value)),
            tagging.write.label.eq(stored | control.obey.SET_CLASS),
            tagging.write.checksum.eq(stored | control.obey.SET_CHECKSUM),
        ]
        return checksum.full

    def _count_batch(self, m: Module, taken: Value, done: Value) -> Value:
        """End the job when its last frame or code is `done`. Gives a flag that is high until that one is `taken`."""
        control, taking = self.control, Signal(name="taking")
        to_take = Signal(BATCH_BITS, reset_less=True)
        to_do = Signal(BATCH_BITS, reset_less=True)
        for left, event in ((to_take, taken), (to_do, done)):
            with m.If(control.clear | event):
                m.d.sync += left.eq(Mux(control.clear, control.argument, left - 1))
        with m.If(control.clear | (taken & (to_take == 1))):
            m.d.sync += taking.eq(Cat(control.obey[op.name] for op in JOBS).any())
        at_last = delayed(m, to_do == 1)
        m.d.comb += control.done.eq(done & at_last)
        return taking

    def _keep(self, m: Module, extent: Extent) -> Value:
        """KEEP counts up from nothing, which finds the new end without a division. Gives the pulses that count."""
        control, regrow = self.control, Signal(name="regrow")
        differs = extent.o.count != control.argument[: len(extent.o.count)]
        shrinks = delayed(m, differs)
        m.d.comb += extent.empty.eq(control.obey.KEEP & shrinks)
        m.d.sync += control.busy.eq(control.obey.KEEP | (control.busy & differs))
        m.d.sync += regrow.eq(control.busy & differs & ~regrow)
        return regrow
