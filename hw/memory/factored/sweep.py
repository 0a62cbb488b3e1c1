"""One recall step on counters: Σ_j N[i,j] s[j] = Σ_m ξ[m,i] a[i,m] (o[m] - ξ[m,i] s[i])."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import (
    add_with_carry,
    counter,
    delayed,
    delayed_flag,
    held,
    inverted_if,
    select_latency,
    tree_select,
)
from ...lib.ram import Ring
from ..interfaces import states_layout, table_port
from ..neuron import neuron, row_beats, sum_latency
from ..table import READ_LATENCY
from ..update import SaturatingUpdate
from .layouts import lanes_in_use, overlaps_layout, pattern_bits, word_layout
from .overlaps import Overlaps, gather_latency


def update_latency(config: MemoryConfig) -> int:
    """Cycles from a row's last word to its updated state: subtract, then the neuron."""
    return 1 + sum_latency(config) + SaturatingUpdate.LATENCY


class FactoredSweep(wiring.Component):
    """A pixel takes `groups` cycles. After the last, `overlaps` gives the new state's, an image every two cycles.

    With `echo`, the new state is ±1 as the stored image at `echo_group` and `echo_lane` has it, so that the
    overlaps are its row of the Gram matrix.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__(
            {
                "active": In(1),
                "loading": In(1),
                "images": In(range(config.capacity + 1)),
                "echo": In(1),
                "echo_group": In(range(config.groups)),
                "echo_lane": In(range(config.lanes)),
                "states": In(stream.Signature(states_layout(config))),
                "updated": Out(stream.Signature(states_layout(config), always_ready=True)),
                "changed": Out(config.planes),
                "overlaps": Out(stream.Signature(overlaps_layout(config, config.layers), always_ready=True)),
                "table": Out(table_port(config)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, table = self._config, self.table
        layers = [Overlaps(config) for _ in range(config.layers)]
        for number, layer in enumerate(layers):
            m.submodules[f"layer{number}"] = layer

        beat, first, last = row_beats(m, config, self.states.valid)
        address, _ = counter(m, config.words, beat)
        m.d.comb += self.states.ready.eq(first), table.active.eq(self.active), table.read.eq(-beat)
        m.d.comb += [port.eq(address) for port in table.address]

        words = [word_layout(config)(word) for word in table.word]
        bits = [pattern_bits(word) for word in words]
        arrived, row_ended = delayed_flag(m, beat, READ_LATENCY), delayed_flag(m, beat & last, READ_LATENCY)
        m.d.comb += [layer.use.eq(arrived) for layer in layers]

        own = held(m, self.states.payload, beat & first, READ_LATENCY, config.groups)
        states = self._state_or_echo(m, held(m, own, row_ended, 1 + sum_latency(config), config.groups), bits, arrived)
        row_start, keep = delayed(m, first, READ_LATENCY + 1), delayed(m, self.loading)
        used = lanes_in_use(m, config, self.images, delayed_flag(m, beat, READ_LATENCY - 1))

        for plane, word in enumerate(words):
            factors = []
            for entry, overlap, in_use in zip(word, layers[plane % config.layers].current, used, strict=True):
                others = add_with_carry(overlap, inverted_if(own[plane], ~entry[-1]), ~entry[-1])
                others = Mux(in_use, others[: config.overlap_bits], 0).as_signed()
                factors.append((delayed(m, others), delayed(m, entry)))
            update = neuron(m, config, factors, row_start, states[plane])
            m.d.comb += update.keep.eq(keep), self.changed[plane].eq(update.changed)
            m.d.comb += self.updated.payload[plane].eq(update.updated)
        m.d.comb += self.updated.valid.eq(delayed_flag(m, row_ended, update_latency(config)))

        self._report(m, layers, self._gather(m, layers, bits))
        return m

    def _state_or_echo(self, m: Module, own: Any, bits: list[Value], arrived: Value) -> list[Value]:
        """The states to update, timed as `own` is."""
        config, wait = self._config, select_latency(self._config.lanes)
        group, _ = counter(m, config.groups, arrived)
        picked = Cat(tree_select(m, list(word), self.echo_lane) for word in bits)
        echoed = held(m, picked, delayed(m, group == self.echo_group, wait), 1, config.groups)
        echoed = delayed(m, echoed, sum_latency(config) - wait)
        return [Mux(self.echo, Mux(bit, 1, -1), state) for bit, state in zip(echoed, own, strict=True)]

    def _gather(self, m: Module, layers: list[Overlaps], bits: list[Value]) -> Value:
        """Replay a row's pattern bits once its new state is known. Gives a pulse when the last row is in."""
        config, updated = self._config, self.updated
        m.submodules.replay = replay = Ring(
            depth=config.groups + update_latency(config), width=config.planes * config.lanes
        )
        m.d.comb += replay.advance.eq(1), replay.tail.eq(Cat(bits))
        plus = held(m, updated.payload, updated.valid, 1, config.groups)
        negated = Cat((-state)[: config.state_bits] for state in updated.payload)
        minus = held(m, negated, updated.valid, 1, config.groups)

        beat, _, last = row_beats(m, config, delayed_flag(m, updated.valid))
        first_pixel = Signal(init=1)
        _, last_pixel = counter(m, config.pixels, beat & last)
        with m.If(beat & last):
            m.d.sync += first_pixel.eq(last_pixel)
        m.d.comb += [(layer.gather.eq(beat), layer.first.eq(first_pixel)) for layer in layers]
        for name, value in {"bits": replay.head, "plus": plus, "minus": minus}.items():
            m.d.comb += Cat(getattr(layer, name) for layer in layers).eq(value)
        return delayed_flag(m, beat & last & last_pixel, gather_latency(config))

    def _report(self, m: Module, layers: list[Overlaps], start: Value) -> None:
        config, reporting, second = self._config, Signal(), Signal()
        lane, last_lane = counter(m, config.lanes, second)
        _, last_group = counter(m, config.groups, second & last_lane)
        m.d.sync += reporting.eq(start | (reporting & ~(second & last_lane & last_group)))
        m.d.sync += second.eq(reporting & ~second)
        m.d.comb += self.overlaps.valid.eq(delayed_flag(m, second, select_latency(config.lanes) - 1))
        for layer, out in zip(layers, self.overlaps.payload, strict=True):
            m.d.comb += layer.adopt.eq(reporting & ~second & last_lane)
            m.d.comb += out.eq(tree_select(m, list(layer.gathered), lane))
