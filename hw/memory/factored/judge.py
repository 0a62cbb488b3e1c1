"""What the overlaps say of a state: whether it is a stored pattern, and how clearly the probe pointed to it."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed, delayed_flag, tree_latency, tree_sum
from .layouts import overlaps_layout


class Judge(wiring.Component):
    """Reads a sweep's overlaps, padding lanes included, each held for two cycles.

    `closed` pulses `LATENCY` cycles after the last. `lead` comes from the overlaps given while `loading`, and is
    ready before any pixel can have left the core.
    """

    LATENCY = 2

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__(
            {
                "overlaps": In(stream.Signature(overlaps_layout(config, config.layers), always_ready=True)),
                "images": In(range(config.capacity + 1)),
                "loading": In(1),
                "closed": Out(1),
                "on_pattern": Out(config.layers),
                "found": Out(1),
                "index": Out(range(config.capacity)),
                "lead": Out(config.overlap_bits + config.planes.bit_length()),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, valid = self._config, self.overlaps.valid
        image, last = counter(m, config.groups * config.lanes, valid)
        used = valid & (image < self.images)
        # Only the pattern itself, at the walls of the box, has the largest overlap that there can be.
        equal = delayed(m, Cat(overlap == config.one * config.neurons for overlap in self.overlaps.payload))
        candidate = delayed(m, image)
        with m.If(valid & (image == 0)):
            m.d.sync += self.on_pattern.eq(0), self.found.eq(0)
        with m.If(delayed_flag(m, used)):
            m.d.sync += self.on_pattern.eq(self.on_pattern | equal)
            with m.If(equal.all() & ~self.found):
                m.d.sync += self.found.eq(1), self.index.eq(candidate)
        m.d.comb += self.closed.eq(delayed_flag(m, valid & last, self.LATENCY))
        self._measure_lead(m, used & self.loading, image)
        return m

    def _measure_lead(self, m: Module, counted: Value, image: Value) -> None:
        wait = tree_latency(self._config.layers)
        total = tree_sum(m, list(self.overlaps.payload))
        overlap, image = total[:-1], delayed(m, image, wait + 1)
        best, second, leader = Signal.like(overlap), Signal.like(overlap), Signal.like(self.index)
        counts = delayed_flag(m, counted, wait) & ~total[-1]
        above_best, above_second = (delayed_flag(m, counts & (overlap > other)) for other in (best, second))
        with m.If(above_best):
            m.d.sync += best.eq(overlap), leader.eq(image)
        with m.If(above_second):
            m.d.sync += second.eq(Mux(above_best, best, overlap))
        m.d.comb += self.lead.eq(Mux(leader == self.index, (best - second)[: len(best)], 0))
