"""Which stored patterns a state equals."""

from functools import reduce
from operator import and_

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed, flow, lowest_set
from ...lib.stage import Stage
from ..interfaces import finding_ports, states_layout


def column_layout(config: MemoryConfig) -> data.ArrayLayout:
    """One pixel's bit in every image, plane by plane."""
    return data.ArrayLayout(config.capacity, config.planes)


class Sieve(wiring.Component):
    """Finds the stored pattern that a state equals, by striking off each that differs as the pixels go by.

    `column` must answer `pixel` a cycle later. `closed` comes `LATENCY` cycles after the last state, then `found`.
    """

    LATENCY = 3

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
            "states": In(flow(states_layout(config))),
            "used": In(config.capacity),
            "pixel": Out(range(config.pixels)),
            "column": In(column_layout(config)),
            **finding_ports(config),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, valid = self._config, self.states.valid
        pixel, last = counter(m, "pixel", config.pixels, valid)
        given = Stage(m, "given", high=[state == config.one for state in self.states.payload])
        given.put(low=[state == -config.one for state in self.states.payload]).flag(valid=valid, ends=valid & last)
        read = given.then("read")
        closed = read.then("struck").then("closed").expect(self.LATENCY).ends

        standing = [Signal(config.capacity, init=(1 << config.capacity) - 1, name="standing") for _ in self.column]
        for patterns, high, low, bits in zip(standing, read.high, read.low, self.column, strict=True):
            with m.If(closed):
                m.d.sync += patterns.eq(-1)
            with m.Elif(read.valid):
                m.d.sync += patterns.eq(patterns & (Mux(high, bits, 0) | Mux(low, ~bits, 0)))

        everywhere = delayed(m, reduce(and_, standing, self.used))
        with m.If(closed):
            m.d.sync += self.found.eq(everywhere.any()), self.index.eq(lowest_set(everywhere))
        m.d.comb += self.pixel.eq(pixel), self.closed.eq(closed)
        m.d.comb += self.on_pattern.eq(delayed(m, Cat((patterns & self.used).any() for patterns in standing)))
        return m
