"""Writing an image's pattern bits into the table."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed
from ..interfaces import job, table_port


class Storer(wiring.Component):
    """Runs STORE: it finds the slot's word and lane by subtraction, then writes a pixel a cycle, as counters of one."""

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
            "job": Out(job(codes=In(stream.Signature(config.planes)))),
            "slot": In(range(config.capacity)),
            "table": Out(table_port(config)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, table, codes = self._config, self.table, self.job.codes
        lane, address = Signal.like(self.slot, name="lane"), Signal(range(config.words), name="address")
        taken = codes.valid & codes.ready
        _, last_pixel = counter(m, "pixel", config.pixels, taken)

        with m.FSM():
            with m.State("idle"):
                m.d.sync += lane.eq(self.slot)
                with m.If(self.job.run):
                    m.next = "divide"
            with m.State("divide"):
                with m.If(lane >= config.lanes):
                    m.d.sync += lane.eq(lane - config.lanes), address.eq(address + 1)
                with m.Else():
                    m.next = "take"
            with m.State("take"):
                m.d.comb += codes.ready.eq(1)
                with m.If(taken):
                    m.d.sync += address.eq(address + config.groups)
                    with m.If(last_pixel):
                        m.next = "done"
            with m.State("done"):
                m.d.comb += self.job.done.eq(1)

        selected = delayed(m, (1 << lane)[: config.lanes])
        m.d.comb += table.active.eq(self.job.run), table.write.eq(-taken), table.lanes.eq(selected)
        for plane, bit in enumerate(codes.payload):
            entry = Cat(self.job.run, (self.job.run & ~bit).replicate(config.weight_bits))
            m.d.comb += table.address[plane].eq(address), table.data[plane].eq(entry.replicate(config.lanes))
        return m
