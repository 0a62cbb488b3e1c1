"""Counting a row's learning iterations."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


class IterationCounter(wiring.Component):
    """Counts each row's iterations from `restart`, and keeps the `most` that any row has taken.

    `next_is_limit` says that one more `advance` reaches `limit`. Pulses must be three cycles or more apart.
    """

    def __init__(self) -> None:
        super().__init__(
            {"limit": In(16), "restart": In(1), "advance": In(1), "next_is_limit": Out(1), "most": Out(16)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        coming, record = Signal(16, init=1, name="coming"), Signal(name="record")
        m.d.sync += self.next_is_limit.eq(coming == self.limit), record.eq(coming > self.most)
        with m.If(self.restart):
            m.d.sync += coming.eq(1)
        with m.Elif(self.advance):
            m.d.sync += coming.eq(coming + 1)
        with m.If(self.advance & record):
            m.d.sync += self.most.eq(coming)
        return m
