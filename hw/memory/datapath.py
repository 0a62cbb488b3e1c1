"""The image memory without its command shell."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring

from ...model.config import MemoryConfig
from ..lib.pipeline import delayed
from ..shell.commands import StatusCode
from .commands import Op, memory_commands
from .dense.engine import DenseEngine
from .factored.engine import FactoredEngine
from .gray import gray_code
from .interfaces import Preload
from .recaller import Recaller
from .settings import allow_commands, keep_settings
from .table import Porter, Table


class MemoryDatapath(wiring.Component):
    """Three workers around the weight table, which share `i` and `o` because only one job runs at a time."""

    def __init__(self, config: MemoryConfig, preload: Preload | None = None) -> None:
        self._config, self._preload = config, preload
        super().__init__(memory_commands(config).datapath_ports())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, control = self._config, self.control
        settings = keep_settings(m, config, control, self.result.status, self._preload)
        allow_commands(m, config, control, settings.images)
        engine = DenseEngine(config, self._preload) if config.dense else FactoredEngine(config)
        recaller, porter = Recaller(config), Porter(config)
        for name, worker in {"engine": engine, "recaller": recaller, "porter": porter}.items():
            m.submodules[name] = ResetInserter(control.clear)(worker)

        users = [porter.table, *engine.table]
        m.submodules.table = table = Table(config, len(users), self._preload)
        for user, port in zip(users, table.users, strict=True):
            wiring.connect(m, user, port)
        wiring.connect(m, recaller.sweep, engine.sweep)

        jobs = {
            Op.RECALL: recaller.recall,
            Op.STORE: engine.store,
            Op.LEARN: engine.learn,
            Op.READ_WEIGHTS: porter.read,
            Op.WRITE_WEIGHTS: porter.write,
            Op.READ_STATE: recaller.dump,
        }
        done = delayed(m, Cat(job.done for job in jobs.values()).any())
        m.d.comb += [job.run.eq(control.run[op.name]) for op, job in jobs.items()], control.done.eq(done)
        m.d.comb += engine.settings.eq(settings), recaller.settings.eq(settings), porter.part.eq(control.argument)

        sinks = [recaller.recall.pixels, engine.store.codes, porter.write.entries]
        m.d.comb += [sink.valid.eq(self.i.valid) for sink in sinks]
        m.d.comb += [
            self.i.ready.eq(Cat(sink.ready for sink in sinks).any()),
            recaller.recall.pixels.payload.eq(self.i.payload),
            engine.store.codes.payload.eq(gray_code(self.i.payload[: config.planes])),
            porter.write.entries.payload.eq(self.i.payload),
        ]
        pixels, entries = recaller.o, porter.read.entries
        m.d.comb += pixels.ready.eq(self.o.ready), entries.ready.eq(self.o.ready)
        m.d.comb += self.o.valid.eq(pixels.valid | entries.valid)
        m.d.comb += self.o.payload.eq(Mux(entries.valid, entries.payload, pixels.payload))
        self._result(m, engine, recaller.recall, settings.threshold)
        return m

    def _result(self, m: Module, engine: Any, recall: Any, threshold: Signal) -> None:
        """Workers that did not run, or were aborted, report zeros."""
        learn, sweep, result = engine.learn, engine.sweep, self.result
        with m.If(learn.overflow):
            m.d.comb += result.status.eq(StatusCode.OVERFLOW)
        with m.Elif(learn.not_converged):
            m.d.comb += result.status.eq(StatusCode.NOT_CONVERGED)
        with m.Elif(recall.run & ~recall.settled):
            m.d.comb += result.status.eq(StatusCode.NOT_SETTLED)

        found = recall.settled & sweep.found
        lead = delayed(m, Mux(found, sweep.lead, 0))
        clear_lead = delayed(m, lead >= threshold)
        m.d.comb += result.found.eq(found), result.index.eq(Mux(found, sweep.index, 0)), result.lead.eq(lead)
        m.d.comb += result.count.eq(learn.iterations | recall.steps), result.accepted.eq(found & clear_lead)
