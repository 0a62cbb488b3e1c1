"""One recall step on dense weights: every row of N times the state, `lanes` products a cycle in each plane."""

from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed, delayed_flag
from ...lib.ram import READ_LATENCY, DualPortRam, read_stages
from ..interfaces import states_layout, step_ports, table_port
from ..neuron import row_sums, row_words, sum_latency, update_states
from ..update import SaturatingUpdate


def dense_sweep_latency(config: MemoryConfig) -> int:
    """Cycles from a row's last read to its updated state."""
    return READ_LATENCY + sum_latency(config) + SaturatingUpdate.LATENCY


class DenseSweep(wiring.Component):
    """Multiplies each pixel's row of weights by the old state. A pixel takes `groups` cycles, or one if `loading`."""

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__({**step_ports(config), "table": Out(table_port(config))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, table = self._config, self.table
        issue = row_words(m, config, "issue", self.states.valid & ~self.loading).put(state=self.states.payload)
        address, _ = counter(m, "address", config.words, issue.valid)
        m.d.comb += self.states.ready.eq(issue.first), table.active.eq(self.active), table.read.eq(-issue.valid)
        m.d.comb += [port.eq(address) for port in table.address]

        addressed, fetched, arrived = read_stages(issue)
        fetched.put(operands=self._operands(m, addressed.valid))
        weights = data.ArrayLayout(signed(config.weight_bits), config.lanes)
        factors = [
            zip(weights(word), [lane[plane] for lane in arrived.operands], strict=True)
            for plane, word in enumerate(table.word)
        ]
        summed = row_sums(m, config, arrived, factors)
        # A row's own state comes with its first word, and is wanted after its last.
        addressed.hold("state", "starts", config.groups)
        updated = update_states(m, config, summed, summed.hold("state", "ends", config.groups).state, keep=C(0))
        updated.expect(dense_sweep_latency(config))

        loaded = delayed_flag(m, self.states.valid & self.loading)
        m.d.comb += self.updated.valid.eq(loaded | updated.ends), self.changed.eq(updated.changed)
        m.d.comb += self.updated.payload.eq(Mux(loaded, delayed(m, self.states.payload), updated.states))
        return m

    def _operands(self, m: Module, read: Value) -> Any:
        """The state, `lanes` pixels wide, a cycle after `read`. A sweep reads one bank and fills the other.

        Padding lanes are never written and stay zero, so their weights do not matter.
        """
        config, valid = self._config, self.updated.valid
        layout = data.ArrayLayout(states_layout(config), config.lanes)
        m.submodules.operands = ram = DualPortRam(depth=2 * config.groups, width=layout.size, lanes=config.lanes)
        bank = Signal()
        lane = Signal(config.lanes, init=1)
        group = Signal(range(config.groups))
        _, last_pixel = counter(m, "pixel", config.pixels, valid)
        with m.If(valid & last_pixel):
            m.d.sync += bank.eq(~bank), lane.eq(1), group.eq(0)
        with m.Elif(valid):
            m.d.sync += lane.eq(lane.rotate_left(1)), group.eq(group + lane[-1])
        read_group, _ = counter(m, "read_group", config.groups, read)
        in_every_lane = self.updated.payload.as_value().replicate(config.lanes)
        m.d.comb += ram.writes(Cat(bank, group), in_every_lane, Mux(valid, lane, 0)), ram.reads(Cat(~bank, read_group))
        return layout(ram.read_data)
