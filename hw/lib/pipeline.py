"""Small pieces of pipelines. Call them outside `m.If` and `m.State`, which would gate their registers.

Data registers have no reset, which saves logic and lets DSP blocks absorb them.
"""

from collections.abc import Sequence

from amaranth import Array, C, Cat, Module, Mux, Signal, Value
from amaranth.hdl import ValueLike


def delayed(m: Module, value: ValueLike, cycles: int = 1) -> Value:
    """Data, some cycles later."""
    for _ in range(cycles):
        register = Signal.like(value, name="delayed", reset_less=True)
        m.d.sync += register.eq(value)
        value = register
    return value


def delayed_flag(m: Module, flag: ValueLike, cycles: int = 1) -> Value:
    """A control bit, some cycles later. Reset drops the ones under way."""
    if cycles == 0:
        return flag
    line = Signal(cycles, name="flags")
    m.d.sync += line.eq(Cat(flag, line))
    return line[-1]


def held(m: Module, value: ValueLike, strobe: Value, cycles: int, period: int) -> Value:
    """`value` as it was at `strobe`, from `cycles` later until the next one is due.

    Strobes must be `period` or more apart; the line then needs a register only every `period` cycles.
    """
    if period == 1:
        return delayed(m, value, cycles)
    while True:
        register = Signal.like(value, name="held", reset_less=True)
        with m.If(strobe):
            m.d.sync += register.eq(value)
        if cycles == 1:
            return register
        hop = min(period, cycles - 1)
        value, strobe, cycles = register, delayed_flag(m, strobe, hop), cycles - hop


def counter(m: Module, length: int, advance: ValueLike, *, stride: int = 1) -> tuple[Value, Value]:
    """A count of 0, `stride`, ... that wraps after `length` values, and a registered flag on the last of them."""
    if length == 1:
        return C(0, 1), C(1)
    count, last = Signal(range((length - 1) * stride + 1), name="count"), Signal()
    with m.If(advance):
        m.d.sync += count.eq(Mux(last, 0, count + stride)), last.eq(count == (length - 2) * stride)
    return count, last


def tree_latency(terms: int) -> int:
    return (terms - 1).bit_length()


def tree_sum(m: Module, terms: Sequence[Value]) -> Value:
    """The sum of `terms`, `tree_latency` cycles later."""
    level = list(terms)
    while len(level) > 1:
        level = [delayed(m, sum(level[at + 1 : at + 2], level[at])) for at in range(0, len(level), 2)]
    return level[0]


def select_latency(options: int) -> int:
    return 1 if options <= 4 else 2


def tree_select(m: Module, options: Sequence[Value], index: Value) -> Value:
    """`options[index]`, `select_latency` cycles later. Many options lie far apart, and are narrowed down first."""
    if len(options) > 4:
        options = [delayed(m, Array(options[at : at + 4])[index[:2]]) for at in range(0, len(options), 4)]
        index = delayed(m, index[2:])
    return delayed(m, Array(options)[index])


def inverted_if(value: Value, condition: Value) -> Value:
    """-value - 1 where `condition` holds. The missing one is cheapest as a later adder's carry."""
    return Mux(condition, ~value, value)


def add_with_carry(a: Value, b: Value, carry: Value) -> Value:
    """Signed a + b + carry on one carry chain. With `carry` under both operands, nextpnr-ice40 can hang."""
    return (Cat(1, a).as_signed() + Cat(carry, b).as_signed())[1:].as_signed()


def lowest_set(bits: Value) -> Value:
    """The place of the lowest 1 in `bits`, found by a tree."""
    if len(bits) == 1:
        return C(0, 0)
    half = 1 << (tree_latency(len(bits)) - 1)
    return Mux(bits[:half].any(), lowest_set(bits[:half]), lowest_set(bits[half:]) | half)


def bit_at(bits: Value, index: Value) -> Value:
    """`bits[index]`, undefined past the end. This tree is far smaller than `bit_select` where many are constant."""
    if len(bits) == 1:
        return bits
    top = tree_latency(len(bits)) - 1
    return Mux(index[top], bit_at(bits[1 << top :], index), bit_at(bits[: 1 << top], index))


def thermometer(count: Value, width: int) -> Value:
    """`width` bits, of which the lowest `count` are set."""
    low = tree_latency(width)
    return (~(C(-1, width) << count[:low]) | count[low:].any().replicate(width))[:width]
