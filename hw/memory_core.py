"""The image memory, as one component."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring

from ..model.config import MemoryConfig, Status
from .lib.pipeline import delayed
from .lib.ram import warmed_up
from .memory.commands import Op, memory_ports
from .memory.dense.engine import DenseEngine
from .memory.dispatcher import Dispatcher
from .memory.factored.engine import FactoredEngine
from .memory.gray import gray_code
from .memory.interfaces import Preload
from .memory.recaller import Recaller
from .memory.table import Porter, Table


class MemoryCore(wiring.Component):
    """Learns and recalls images, on the engine that `config` names. Ports and commands: docs/core.md.

    With `preload`, it holds a learnt memory from power-up, and takes its first command once RAM has warmed up.
    """

    def __init__(self, config: MemoryConfig, *, preload: Preload | None = None) -> None:
        self.config, self._preload = config, preload
        super().__init__(memory_ports(config))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config = self.config
        m.submodules.dispatcher = dispatcher = Dispatcher(config, self._preload)
        engine = DenseEngine(config, self._preload) if config.dense else FactoredEngine(config)
        recaller, porter = Recaller(config), Porter(config)
        for name, worker in {"engine": engine, "recaller": recaller, "porter": porter}.items():
            m.submodules[name] = ResetInserter(dispatcher.clear)(worker)

        users = [porter.table, *engine.table]
        m.submodules.table = table = Table(config, len(users), self._preload)
        for user, port in zip(users, table.users, strict=True):
            wiring.connect(m, user, port)
        wiring.connect(m, recaller.sweep, engine.sweep)
        awake = warmed_up(m) if self._preload else 1
        m.d.comb += [
            dispatcher.command.payload.eq(self.command.payload),
            dispatcher.command.valid.eq(self.command.valid & awake),
            self.command.ready.eq(dispatcher.command.ready & awake),
        ]

        jobs = {
            Op.RECALL: recaller.recall,
            Op.STORE: engine.store,
            Op.LEARN: engine.learn,
            Op.READ_WEIGHTS: porter.read,
            Op.WRITE_WEIGHTS: porter.write,
            Op.READ_STATE: recaller.dump,
        }
        m.d.comb += [job.run.eq(dispatcher.run[op]) for op, job in jobs.items()]
        m.d.comb += [
            dispatcher.abort.eq(self.abort),
            dispatcher.done.eq(reduce(or_, (job.done for job in jobs.values()))),
            dispatcher.drained.eq(~self.o.valid),
            engine.settings.eq(dispatcher.settings),
            recaller.settings.eq(dispatcher.settings),
            porter.part.eq(dispatcher.part),
        ]

        sinks = [recaller.recall.pixels, engine.store.codes, porter.write.entries]
        m.d.comb += [sink.valid.eq(self.i.valid) for sink in sinks]
        m.d.comb += [
            self.i.ready.eq(reduce(or_, (sink.ready for sink in sinks)) & ~dispatcher.clear),
            recaller.recall.pixels.payload.eq(self.i.payload),
            engine.store.codes.payload.eq(gray_code(self.i.payload[: config.planes])),
            porter.write.entries.payload.eq(self.i.payload),
        ]
        self._output(m, recaller.o, porter.read.entries)
        self._result(m, dispatcher, engine, recaller)
        return m

    def _output(self, m: Module, pixels: Any, entries: Any) -> None:
        """A register that no abort clears, so that an item once offered stays."""
        free = self.o.ready | ~self.o.valid
        m.d.comb += pixels.ready.eq(free), entries.ready.eq(free)
        with m.If(free):
            m.d.sync += self.o.valid.eq(pixels.valid | entries.valid)
            m.d.sync += self.o.payload.eq(Mux(entries.valid, entries.payload, pixels.payload))

    def _result(self, m: Module, dispatcher: Any, engine: Any, recaller: Any) -> None:
        """Workers that did not run, or were aborted, report zeros."""
        learn, recall, sweep, result = engine.learn, recaller.recall, engine.sweep, self.result.payload
        with m.If(learn.overflow):
            m.d.comb += dispatcher.outcome.eq(Status.OVERFLOW)
        with m.Elif(learn.not_converged):
            m.d.comb += dispatcher.outcome.eq(Status.NOT_CONVERGED)
        with m.Elif(recall.run & ~recall.settled):
            m.d.comb += dispatcher.outcome.eq(Status.NOT_SETTLED)

        found = recall.settled & sweep.found
        lead = Signal.like(sweep.lead, reset_less=True)
        m.d.sync += lead.eq(Mux(found, sweep.lead, 0))
        m.d.comb += [
            self.result.valid.eq(dispatcher.status.valid),
            dispatcher.status.ready.eq(self.result.ready),
            result.status.eq(dispatcher.status.payload),
            result.found.eq(found),
            result.index.eq(Mux(found, sweep.index, 0)),
            result.count.eq(learn.iterations | recall.steps),
            result.lead.eq(lead),
            result.accepted.eq(found & delayed(m, lead >= dispatcher.threshold)),
        ]
