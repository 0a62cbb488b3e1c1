"""Single registers, counters and small pieces of logic. Anything longer than one cycle is made of `Stage`s.

Call the ones that take `m` outside `m.If` and `m.State`, which would gate their registers.
"""

from collections.abc import Callable

from amaranth import C, Cat, Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike, ValueLike
from amaranth.lib import stream


def flow(shape: ShapeLike) -> stream.Signature:
    """A stream that cannot be held up. The schedule rules out any need to."""
    return stream.Signature(shape, always_ready=True)


def flags(*names: str) -> list[Signal]:
    """Several bits at once. Amaranth cannot name the signals of a tuple assignment after their variables."""
    return [Signal(name=name) for name in names]


def sources(value: ValueLike) -> list[Signal]:
    """The signals that an expression reads. Amaranth has no public way to ask; if this one goes, elaboration fails."""
    return list(Value.cast(value)._rhs_signals())


def delayed(m: Module, value: ValueLike, *, name: str | None = None) -> Value:
    """Data, a cycle later. The register has no reset, which saves logic and lets a DSP block absorb it."""
    return _clocked(m, Signal.like(value, name=name, reset_less=True, src_loc_at=1), value)


def delayed_flag(m: Module, flag: ValueLike) -> Value:
    """A control bit, a cycle later. Reset drops it."""
    return _clocked(m, Signal(src_loc_at=1), flag)


def _clocked(m: Module, register: Value, value: ValueLike) -> Value:
    """Like any signal, the register is named after the variable that takes it. Failing that, after what it reads."""
    if (signal := Value.cast(register)).name.startswith("$"):
        signal.name = "_".join([*(source.name for source in sources(value)[:2]), "q"])
    m.d.sync += register.eq(value)
    return register


def counter(m: Module, name: str, length: int, advance: ValueLike, *, stride: int = 1) -> tuple[Value, Value]:
    """A count of 0, `stride`, ... that wraps after `length` values, and a registered flag on the last of them."""
    if length == 1:
        return C(0, 1), C(1)
    count, last = Signal(range((length - 1) * stride + 1), name=name), Signal(name=f"last_{name}")
    with m.If(advance):
        m.d.sync += count.eq(Mux(last, 0, count + stride)), last.eq(count == (length - 2) * stride)
    return count, last


def tree_latency(terms: int) -> int:
    return (terms - 1).bit_length()


def inverted_if(value: Value, condition: Value) -> Value:
    """-value - 1 where `condition` holds. The missing one is cheapest as a later adder's carry."""
    return Mux(condition, ~value, value)


def add_with_carry(a: Value, b: Value, carry: Value) -> Value:
    """Signed a + b + carry on one carry chain. With `carry` under both operands, nextpnr-ice40 can hang."""
    return (Cat(1, a).as_signed() + Cat(carry, b).as_signed())[1:].as_signed()


def above(value: Value, limit: int) -> Value:
    """`value > limit`, in gates. For a short value they are far fewer than the carry chain that `>` makes."""
    if value.shape().signed:
        return above(Cat(value[:-1], ~value[-1]), limit + (1 << len(value) - 1))
    if not 0 <= limit < 1 << len(value):
        return C(limit < 0, 1)
    passed = C(0, 1)
    for place, bit in enumerate(value):
        passed = bit & passed if limit >> place & 1 else bit | passed
    return passed


def looked_up(bits: Value, function: Callable[[int], int]) -> Value:
    """A function of a few bits as a table, in gates, where synthesis would take adders or a multiplier."""
    table = [function(number) for number in range(1 << len(bits))]
    shape = Shape.cast(range(min(table), max(table) + 1))
    columns = (sum((entry >> bit & 1) << at for at, entry in enumerate(table)) for bit in range(shape.width))
    found = Cat(C(column, len(table)).bit_select(bits, 1) for column in columns)
    return found.as_signed() if shape.signed else found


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
