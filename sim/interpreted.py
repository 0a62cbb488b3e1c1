"""Running a bench in Amaranth's own simulator."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import Fragment
from amaranth.sim import Simulator

from ..model.arrays import Array
from .platform import SimulationPlatform


class InterpretedClock:
    """Needs no compiler and starts at once, but runs only a few thousand cycles a second."""

    SLICE = 1 << 10

    def __init__(self, bench: Any, *, vcd: Path | None = None) -> None:
        self._bench = bench
        self._simulator = Simulator(Fragment.get(bench, SimulationPlatform()))
        self._simulator.add_clock(1e-8)
        self._simulator.add_testbench(self._drive)
        self._job: tuple[Array, int, int] | None = None
        self._done: tuple[int, list[int], int] = (0, [], 0)
        files = ExitStack()
        if vcd is not None:
            files.enter_context(self._simulator.write_vcd(str(vcd)))
        self.close = files.close

    def run(self, words: Array, marks: int, cycles: int) -> tuple[int, Array, int]:
        self._job = words, marks, min(cycles, self.SLICE)
        while self._job is not None:
            self._simulator.advance()
        taken, outputs, spent = self._done
        width = len(self._bench.o.payload) // 64
        packed = b"".join(output.to_bytes(8 * width, "little") for output in outputs)
        return taken, np.frombuffer(packed, "<u8").reshape(-1, width), spent

    async def _drive(self, context: Any) -> None:
        i, o = self._bench.i, self._bench.o
        while True:
            assert self._job is not None
            words, marks, cycles = self._job
            taken, outputs, spent = 0, [], 0
            while marks and spent < cycles:
                offered = taken < len(words)
                context.set(i.valid, offered)
                if offered:
                    context.set(i.payload, int(words[taken]))
                _, _, ready = await context.tick().sample(i.ready)
                taken, spent = taken + (offered and ready), spent + 1
                if context.get(o.valid):
                    outputs.append(context.get(o.payload))
                    marks -= outputs[-1] & 1
            self._job, self._done = None, (taken, outputs, spent)
            await context.delay(1e-9)
