"""Counting a core's cycles, the same way in a simulator and on a board."""

from typing import Any

from amaranth import Module, Signal, Value

from ..lib.pipeline import delayed_flag

CYCLE_BITS = 40


def stopwatch(m: Module, core: Any) -> tuple[Value, Value]:
    """Cycles between a command being taken and its result being offered, less those spent waiting on `i` or `o`.

    It serves one command at a time, and is right from the first cycle of `result.valid` until the next command.
    Gives the count, and a flag that is high while it rises.
    """
    started = core.command.valid & core.command.ready
    running = Signal()
    with m.If(started | core.result.valid):
        m.d.sync += running.eq(started)
    waiting = (core.i.ready & ~core.i.valid) | (core.o.valid & ~core.o.ready)
    # The tick is a cycle late, for speed; counting the command's own cycle in place of the last makes up for it.
    tick = delayed_flag(m, started | (running & ~waiting & ~core.result.valid))
    cycles = Signal(CYCLE_BITS, reset_less=True)
    with m.If(started):
        m.d.sync += cycles.eq(0)
    with m.Elif(tick & running & ~core.result.valid):
        m.d.sync += cycles.eq(cycles + 1)
    return cycles, tick
