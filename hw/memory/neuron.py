"""The pipeline of a recall step that both engines share: multiply, add up a row, and update the state."""

from collections.abc import Iterable, Sequence

from amaranth import Cat, Module, Mux, Signal, Value, signed

from ...model.config import MemoryConfig
from ..lib.pipeline import counter, tree_latency
from ..lib.stage import Stage, tree_sum
from .update import SaturatingUpdate


def sum_latency(config: MemoryConfig) -> int:
    """Cycles from a row's last factors to its sum: multiply, add the lanes, accumulate."""
    return 1 + tree_latency(config.lanes) + (config.groups > 1)


def row_words(m: Module, config: MemoryConfig, name: str, offered: Value) -> Stage:
    """The first stage of a pipeline through which rows pass, a word a cycle, each as soon as it is `offered`.

    `valid` marks every word, `starts` a row's first and `ends` its last. `first` is `starts`, or no row at all.
    """
    first = Signal(init=1)
    valid = offered | ~first
    _, last = counter(m, f"{name}_word", config.groups, valid)
    with m.If(valid):
        m.d.sync += first.eq(last)
    return Stage(m, name, first=first).flag(valid=valid, starts=valid & first, ends=valid & last)


def row_sums(m: Module, config: MemoryConfig, stage: Stage, factors: Sequence[Iterable[tuple[Value, Value]]]) -> Stage:
    """Multiply each plane's pairs of `factors`, and add them up. The stage given back has `sums` when a row `ends`."""
    sums = []
    for plane, pairs in enumerate(factors):
        multiplied = stage.then(f"multiplied{plane}", products=[a * b for a, b in pairs])
        for product in multiplied.products:
            # Otherwise Yosys 0.71 may pack this register into two iCE40 DSP blocks at once, and lose one of them.
            product.attrs["keep"] = 1
        added = tree_sum(multiplied, f"plane{plane}_added", multiplied.products)
        if config.groups > 1:
            running = Signal(signed(config.sum_bits), reset_less=True, name=f"running{plane}")
            m.d.sync += running.eq(Mux(added.first, added.total, running + added.total))
            added = added.then(f"accumulated{plane}").put(total=running)
        sums.append(added.total)
    return stage.then("summed", sum_latency(config)).put(sums=sums)


def update_states(m: Module, config: MemoryConfig, summed: Stage, states: Iterable[Value], keep: Value) -> Stage:
    """Move each plane's state by its sum. The stage given back has the new `states`, and which have `changed`."""
    updates = [SaturatingUpdate(config, config.sum_bits) for _ in summed.put(old=list(states)).old]
    for plane, update in enumerate(updates):
        m.submodules[f"update{plane}"] = update
        m.d.comb += update.sum.eq(summed.sums[plane]), update.state.eq(summed.old[plane]), update.keep.eq(keep)
    updated = summed.then("updated", SaturatingUpdate.LATENCY)
    return updated.put(states=Cat(each.updated for each in updates), changed=Cat(each.changed for each in updates))
