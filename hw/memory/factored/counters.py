"""One row's counters, while it is being learnt."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import flow
from ...lib.ram import Ring
from ...lib.stage import Stage
from .layouts import word_layout
from .weak_list import weakness_layout


def tally_layout(config: MemoryConfig) -> data.ArrayLayout:
    """`owed` says that the counter has yet to count the iteration under way."""
    return data.ArrayLayout(data.StructLayout({"entry": signed(config.entry_bits), "owed": 1}), config.lanes)


class Counters(wiring.Component):
    """Counts how often each constraint of a row was weak. `i` brings a word's flags after each iteration.

    A cycle later `o` repeats them, and `word` is the word for the table. A counter rises only after the iteration that
    earned it has run, so the row is valid wherever it stops; the first cannot fail, and is counted while `loading`. Two
    cycles after `o`, `full` says that a weak constraint's counter can rise no further, until `clear`.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        words = flow(weakness_layout(config))
        ports = {
            "loading": In(1),
            "clear": In(1),
            "i": In(words),
            "o": Out(words),
            "tallies": Out(tally_layout(config)),  # what `word` is made from, for the proof
            "word": Out(word_layout(config)),
            "full": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, layout = self._config, tally_layout(self._config)
        m.submodules.ring = ring = Ring(depth=config.groups, width=layout.size)
        tallies, weakness = Signal(layout, name="tallies"), self.i.payload
        for old, new, weak, bit in zip(layout(ring.head), tallies, weakness.weak, weakness.bits, strict=True):
            step = Cat(old.owed, old.owed & ~bit).as_signed()
            m.d.comb += new.entry.eq(Mux(self.loading, Cat(1, ~bit).as_signed(), old.entry + step))
            m.d.comb += new.owed.eq(weak & ~self.loading)
        m.d.comb += ring.advance.eq(self.i.valid), ring.tail.eq(tallies)

        counted = Stage(m, "given", weakness=weakness, tallies=tallies).flag(valid=self.i.valid).then("counted")
        latest, limit = self.tallies, config.weight_limit
        m.d.comb += latest.eq(ring.head if config.groups == 1 else counted.tallies)
        m.d.comb += self.o.valid.eq(counted.valid), self.o.payload.eq(counted.weakness)
        m.d.comb += self.word.eq(Cat(tally.entry for tally in latest))
        stuck = Cat(tally.owed & ((tally.entry == limit) | (tally.entry == -limit)) for tally in latest)
        checked = counted.then("checked", stuck=stuck)
        with m.If(checked.valid & checked.stuck.any()):
            m.d.sync += self.full.eq(1)
        with m.Elif(self.clear):
            m.d.sync += self.full.eq(0)
        return m
