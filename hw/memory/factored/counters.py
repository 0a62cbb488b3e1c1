"""One row's counters, while it is being learnt."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import delayed, delayed_flag, flow
from ...lib.ram import Ring
from .layouts import word_layout
from .weak_list import weakness_layout


def tally_layout(config: MemoryConfig) -> data.ArrayLayout:
    """`owed` says that the counter has yet to count the iteration under way."""
    return data.ArrayLayout(data.StructLayout({"entry": signed(config.entry_bits), "owed": 1}), config.lanes)


class Counters(wiring.Component):
    """As a word's new verdict comes on `i`, counts the constraints that were weak before it.

    A cycle later `o` repeats the verdict, and `word` is the word for the table. A counter rises only after the
    iteration that earned it has run, so the row is valid wherever it stops; the first iteration cannot fail, and is
    counted while `loading`. `full`, two cycles after that, says that a weak constraint's counter can rise no
    further: the row must stop. `clear` lowers it.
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

        latest = self.tallies
        m.d.comb += latest.eq(ring.head if config.groups == 1 else delayed(m, tallies))
        m.d.sync += self.o.valid.eq(self.i.valid)
        m.d.comb += self.o.payload.eq(delayed(m, weakness)), self.word.eq(Cat(tally.entry for tally in latest))
        limit = config.weight_limit
        stuck = Cat(tally.owed & ((tally.entry == limit) | (tally.entry == -limit)) for tally in latest)
        with m.If(delayed_flag(m, self.o.valid) & delayed(m, stuck).any()):
            m.d.sync += self.full.eq(1)
        with m.Elif(self.clear):
            m.d.sync += self.full.eq(0)
        return m
