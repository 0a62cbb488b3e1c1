"""What the overlaps say of a state: whether it is a stored pattern, and how clearly the probe pointed to it."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, flow
from ...lib.stage import Stage, tree_sum
from ..interfaces import finding_ports
from .layouts import overlaps_layout


class Identifier(wiring.Component):
    """Finds the stored image that a state equals, from its overlaps. Each is held for two cycles, padding included.

    `closed` pulses `LATENCY` cycles after the last. `lead` comes from the probe's overlaps, given while `loading`.
    """

    LATENCY = 2

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
            "overlaps": In(flow(overlaps_layout(config, config.layers))),
            "images": In(range(config.capacity + 1)),
            "loading": In(1),
            **finding_ports(config),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, valid = self._config, self.overlaps.valid
        image, last = counter(m, "image", config.groups * config.lanes, valid)
        given = Stage(m, "given", image=image).flag(used=valid & (image < self.images), ends=valid & last)
        # Only the pattern itself, at the walls of the box, has the largest overlap that there can be.
        equal = Cat(overlap == config.one * config.neurons for overlap in self.overlaps.payload)
        compared = given.then("compared", equal=equal)
        with m.If(valid & (image == 0)):
            m.d.sync += self.on_pattern.eq(0), self.found.eq(0)
        with m.If(compared.used):
            m.d.sync += self.on_pattern.eq(self.on_pattern | compared.equal)
            with m.If(compared.equal.all() & ~self.found):
                m.d.sync += self.found.eq(1), self.index.eq(compared.image)
        m.d.comb += self.closed.eq(compared.then("closed").expect(self.LATENCY).ends)
        if config.measures_lead:
            self._measure_lead(m, given.flag(counted=given.used & self.loading))
        return m

    def _measure_lead(self, m: Module, given: Stage) -> None:
        added = tree_sum(given, "added", list(self.overlaps.payload))
        overlap, counts = added.total[:-1], added.counted & ~added.total[-1]  # it holds for the next stage too
        best = Signal.like(overlap)
        second = Signal.like(overlap)
        leader = Signal.like(self.index)
        added.flag(above_best=counts & (overlap > best), above_second=counts & (overlap > second))
        ranked = added.then("ranked")
        with m.If(ranked.above_best):
            m.d.sync += best.eq(overlap), leader.eq(ranked.image)
        with m.If(ranked.above_second):
            m.d.sync += second.eq(Mux(ranked.above_best, best, overlap))
        m.d.comb += self.lead.eq(Mux(leader == self.index, (best - second)[: len(best)], 0))
