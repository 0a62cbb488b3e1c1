"""One recall step on dense weights: every row of N times the state, `lanes` products a cycle in each plane."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed, delayed_flag, held
from ...lib.ram import DualPortRam
from ..interfaces import states_layout, table_port
from ..neuron import neuron, row_beats, sum_latency
from ..table import READ_LATENCY
from ..update import SaturatingUpdate


def dense_sweep_latency(config: MemoryConfig) -> int:
    """Cycles from a row's last read to its updated state."""
    return READ_LATENCY + sum_latency(config) + SaturatingUpdate.LATENCY


class DenseSweep(wiring.Component):
    """A pixel takes `groups` cycles, or one while `loading`."""

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__(
            {
                "active": In(1),
                "loading": In(1),
                "states": In(stream.Signature(states_layout(config))),
                "updated": Out(stream.Signature(states_layout(config), always_ready=True)),
                "changed": Out(config.planes),
                "table": Out(table_port(config)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, table = self._config, self.table
        beat, first, last = row_beats(m, config, self.states.valid & ~self.loading)
        address, _ = counter(m, config.words, beat)
        m.d.comb += self.states.ready.eq(first), table.active.eq(self.active), table.read.eq(-beat)
        m.d.comb += [port.eq(address) for port in table.address]

        operands = self._operands(m, delayed_flag(m, beat))
        row_start, row_end = delayed(m, first, READ_LATENCY), beat & last
        taken = held(m, self.states.payload, beat & first, 1, config.groups)
        states = held(m, taken, delayed_flag(m, row_end), READ_LATENCY + sum_latency(config) - 1, config.groups)
        weights = data.ArrayLayout(signed(config.weight_bits), config.lanes)
        updates = []
        for plane in range(config.planes):
            factors = list(zip(weights(table.word[plane]), (lane[plane] for lane in operands), strict=True))
            updates.append(neuron(m, config, factors, row_start, states[plane]))

        loaded = delayed_flag(m, self.states.valid & self.loading)
        m.d.comb += [
            self.updated.valid.eq(loaded | delayed_flag(m, row_end, dense_sweep_latency(config))),
            self.updated.payload.eq(
                Mux(loaded, delayed(m, self.states.payload), Cat(update.updated for update in updates))
            ),
            self.changed.eq(Cat(update.changed for update in updates)),
        ]
        return m

    def _operands(self, m: Module, read: Value) -> Any:
        """The state, `lanes` pixels wide, two cycles after `read`. A sweep reads one bank and fills the other.

        Padding lanes are never written and stay zero, so their weights do not matter.
        """
        config, valid = self._config, self.updated.valid
        layout = data.ArrayLayout(states_layout(config), config.lanes)
        m.submodules.operands = ram = DualPortRam(depth=2 * config.groups, width=layout.size, lanes=config.lanes)
        bank, lane, group = Signal(), Signal(config.lanes, init=1), Signal(range(config.groups))
        _, last_pixel = counter(m, config.pixels, valid)
        with m.If(valid & last_pixel):
            m.d.sync += bank.eq(~bank), lane.eq(1), group.eq(0)
        with m.Elif(valid):
            m.d.sync += lane.eq(lane.rotate_left(1)), group.eq(group + lane[-1])
        read_group, _ = counter(m, config.groups, read)
        m.d.comb += [
            ram.write.eq(Mux(valid, lane, 0)),
            ram.write_address.eq(Cat(bank, group)),
            ram.write_data.eq(self.updated.payload.as_value().replicate(config.lanes)),
            ram.read.eq(1),
            ram.read_address.eq(Cat(~bank, read_group)),
        ]
        return layout(delayed(m, ram.read_data))
