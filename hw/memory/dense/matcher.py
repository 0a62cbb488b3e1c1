"""Which stored patterns a state equals."""

from functools import reduce
from operator import and_
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed, delayed_flag, lowest_set
from ..interfaces import states_layout


def column_layout(config: MemoryConfig) -> data.ArrayLayout:
    """One pixel's bit in every image, plane by plane."""
    return data.ArrayLayout(config.capacity, config.planes)


class Matcher(wiring.Component):
    """Strikes patterns off as a sweep's states go by. `column` answers `pixel` a cycle later.

    `closed` pulses `LATENCY` cycles after the last state; `found` and `index` follow it by one.
    """

    LATENCY = 3

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__(
            {
                "states": In(stream.Signature(states_layout(config), always_ready=True)),
                "used": In(config.capacity),
                "pixel": Out(range(config.pixels)),
                "column": In(column_layout(config)),
                "closed": Out(1),
                "on_pattern": Out(config.planes),
                "found": Out(1),
                "index": Out(range(config.capacity)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, valid = self._config, self.states.valid
        pixel, last = counter(m, config.pixels, valid)
        checking, closed = delayed_flag(m, valid), delayed_flag(m, valid & last, self.LATENCY)

        standing = [Signal(config.capacity, init=(1 << config.capacity) - 1, name="standing") for _ in self.column]
        for patterns, state, bits in zip(standing, self.states.payload, self.column, strict=True):
            high, low = delayed(m, state == config.one), delayed(m, state == -config.one)
            with m.If(closed):
                m.d.sync += patterns.eq(-1)
            with m.Elif(checking):
                m.d.sync += patterns.eq(patterns & (Mux(high, bits, 0) | Mux(low, ~bits, 0)))

        everywhere = delayed(m, reduce(and_, standing, self.used))
        with m.If(closed):
            m.d.sync += self.found.eq(everywhere.any()), self.index.eq(lowest_set(everywhere))
        m.d.comb += self.pixel.eq(pixel), self.closed.eq(closed)
        m.d.comb += self.on_pattern.eq(delayed(m, Cat((patterns & self.used).any() for patterns in standing)))
        return m
