"""From a row's products to the neuron's next state."""

from collections.abc import Sequence

from amaranth import Module, Mux, Signal, Value, signed

from ...model.config import MemoryConfig
from ..lib.pipeline import counter, delayed, tree_latency, tree_sum
from .update import SaturatingUpdate


def sum_latency(config: MemoryConfig) -> int:
    """Cycles from a row's last factors to its sum: multiply, add the lanes, accumulate."""
    return 1 + tree_latency(config.lanes) + (config.groups > 1)


def neuron(
    m: Module, config: MemoryConfig, factors: Sequence[tuple[Value, Value]], first: Value, state: Value
) -> SaturatingUpdate:
    """Add up a row's products, a word of them a cycle from `first` on, and update `state` with the sum.

    `state` is read `sum_latency` cycles after the row's last word.
    """
    products = [delayed(m, a * b) for a, b in factors]
    for product in products:
        # Otherwise Yosys 0.71 may pack this register into two iCE40 DSP blocks at once, and lose one of them.
        product.attrs["keep"] = 1
    total = tree_sum(m, products)
    if config.groups > 1:
        running = Signal(signed(config.sum_bits), reset_less=True)
        m.d.sync += running.eq(Mux(delayed(m, first, sum_latency(config) - 1), total, running + total))
        total = running
    update = SaturatingUpdate(config, config.sum_bits)
    m.submodules += update
    m.d.comb += update.sum.eq(total), update.state.eq(state)
    return update


def row_beats(m: Module, config: MemoryConfig, offered: Value) -> tuple[Value, Value, Value]:
    """A row starts when one is `offered` and then takes a word every cycle. Gives (beat, first, last).

    `first` is also high between rows.
    """
    first, beat = Signal(init=1), Signal()
    _, last = counter(m, config.groups, beat)
    m.d.comb += beat.eq(offered | ~first)
    with m.If(beat):
        m.d.sync += first.eq(last)
    return beat, first, last
