"""One row's counters, while it is being learnt."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.config import MemoryConfig
from ..pipeline import counter, delayed
from ..ram import Ring
from .layouts import word_layout
from .weak_list import found_layout


def tally_layout(config: MemoryConfig) -> data.ArrayLayout:
    return data.ArrayLayout(
        data.StructLayout({"counter": config.weight_bits, "weak": 1, "used": 1}), config.lanes
    )


class Counters(wiring.Component):
    """As a word's new verdict comes on `i`, counts the constraints that were weak before it.

    A cycle later `o` has the verdict for the images in use, and `word` the word for the table. A counter rises
    only after the iteration that earned it has run, so the row is valid wherever it stops. `full`, a cycle after
    that, says that a weak constraint's counter could not rise again: the row must stop. `clear` lowers it.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        verdicts = stream.Signature(found_layout(config), always_ready=True)
        super().__init__(
            {
                "images": In(range(config.capacity + 1)),
                "loading": In(1),
                "clear": In(1),
                "i": In(verdicts),
                "o": Out(verdicts),
                "word": Out(word_layout(config)),
                "full": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, layout = self._config, tally_layout(self._config)
        m.submodules.ring = ring = Ring(depth=config.groups, width=layout.size)
        first_image, _ = counter(m, config.groups, self.i.valid, stride=config.lanes)
        left = self.images - first_image
        tallies = Signal(layout)
        for lane, (old, new) in enumerate(zip(layout(ring.head), tallies, strict=True)):
            m.d.comb += [
                new.counter.eq(Mux(self.loading, 0, old.counter + old.weak)),
                new.used.eq(Mux(self.loading, left > lane, old.used)),
                new.weak.eq(self.i.payload.weak[lane] & new.used),
            ]
        m.d.comb += ring.advance.eq(self.i.valid), ring.tail.eq(tallies)

        latest = layout(ring.head) if config.groups == 1 else delayed(m, tallies)
        bits = delayed(m, self.i.payload.bits)
        m.d.sync += self.o.valid.eq(self.i.valid)
        m.d.comb += self.o.payload.weak.eq(Cat(tally.weak for tally in latest)), self.o.payload.bits.eq(bits)
        m.d.comb += self.word.eq(
            Cat(Cat(tally.counter, bit) for tally, bit in zip(latest, bits, strict=True))
        )
        with m.If(self.o.valid & Cat(tally.weak & tally.counter.all() for tally in latest).any()):
            m.d.sync += self.full.eq(1)
        with m.Elif(self.clear):
            m.d.sync += self.full.eq(0)
        return m
