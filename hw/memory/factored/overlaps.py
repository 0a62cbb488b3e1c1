"""One layer's overlaps o = ξ s: how well the state agrees with each stored pattern."""

from amaranth import Module, Mux, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import delayed_flag, tree_latency
from ...lib.ram import Ring
from ...lib.stage import Stage, tree_sum
from .layouts import overlaps_layout


def gather_latency(config: MemoryConfig) -> int:
    """Cycles from a word of pattern bits to its overlaps being added up."""
    return 2 + tree_latency(config.planes // config.layers)


class Overlaps(wiring.Component):
    """Adds up the new state's overlaps in the ring `gathered`, while the sweep reads the old ones from `current`.

    `gather` adds a word of pattern `bits` times the pixel's states, which come as `plus` and, negated, as `minus`. The
    sums start afresh on the `first` pixel. `use` moves `current` on, and `adopt` moves a word across into it.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        planes = config.planes // config.layers
        states, word = data.ArrayLayout(signed(config.state_bits), planes), overlaps_layout(config, config.lanes)
        ports = {
            "gather": In(1),
            "first": In(1),
            "bits": In(data.ArrayLayout(config.lanes, planes)),
            "plus": In(states),
            "minus": In(states),
            "use": In(1),
            "adopt": In(1),
            "current": Out(word),
            "gathered": Out(word),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, word = self._config, self.current.shape()
        m.submodules.current = current = Ring(depth=config.groups, width=word.size)
        m.submodules.gathered = gathered = Ring(depth=config.groups, width=word.size)
        adopt = delayed_flag(m, self.adopt)
        given = Stage(m, "given", first=self.first).flag(gather=self.gather)
        adding = given.then("adding", tree_latency(len(self.bits)))
        added = adding.flag(advance=self.adopt | adding.gather).then("added")
        added.then("stored").expect(gather_latency(config))
        m.d.comb += [
            self.current.eq(current.head),
            self.gathered.eq(gathered.head),
            # A ring of one word needs no turning to be used.
            current.advance.eq(adopt | (self.use & (config.groups > 1))),
            current.tail.eq(Mux(adopt, gathered.head, current.head) if config.groups > 1 else gathered.head),
            gathered.advance.eq(added.advance),
        ]
        for lane in range(config.lanes):
            planes = zip(self.bits, self.plus, self.minus, strict=True)
            chosen = given.then(f"lane{lane}", states=[Mux(bits[lane], plus, minus) for bits, plus, minus in planes])
            term = added.put(term=tree_sum(chosen, f"lane{lane}_added", chosen.states).total).term
            m.d.comb += word(gathered.tail)[lane].eq(Mux(added.first, term, self.gathered[lane] + term))
        return m
