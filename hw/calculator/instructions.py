"""What the calculator can do, and how long each thing takes. It has one accumulator, and one index."""

from dataclasses import dataclass, field

from amaranth.lib import data

from ..shell.commands import IntEnum
from .terms import Cell

LENGTHS = 8  # how many different numbers of steps a program's products and quotients may take
JUMP_CYCLES = 5  # where it is taken
READ_AHEAD = 2  # instructions by which an operand is read before it is used


class Group(IntEnum, shape=2):
    PLAIN = 0
    JUMP = 1
    MULTIPLY = 2  # the operand by the accumulator, a step for each bit of that
    DIVIDE = 3  # the accumulator by the operand, likewise


class Plain(IntEnum, shape=3):
    NOTHING = 0
    LOAD = 1
    ADD = 2
    SUBTRACT = 3
    AT_LEAST_ZERO = 4
    AT_MOST_ZERO = 5
    STORE = 6
    INDEX = 7


class When(IntEnum, shape=3):
    """A jump is taken if the bit for the accumulator's sign is set."""

    NEGATIVE = 1
    NOT_NEGATIVE = 2
    ALWAYS = 3
    RELEASED = 7  # always, but not before `hold` is low


@dataclass(eq=False)
class Label:
    place: int = -1


@dataclass(frozen=True)
class Instruction:
    """`variant` is a `Plain`, a `When`, or a number of steps. It runs at most `times`, and waits at most `waits`."""

    group: Group
    variant: int
    cell: Cell | None = None
    target: Label | None = None
    times: int = 1
    waits: int = 0


@dataclass(frozen=True)
class Binary:
    """A finished program, with the sizes of the calculator that runs it, and the most cycles that it can take."""

    words: list[int] = field(repr=False)
    contents: list[int] = field(repr=False)
    lengths: list[int]
    address_bits: int
    word_bits: int
    accumulator_bits: int
    inputs: dict[str, Cell] = field(repr=False)
    outputs: dict[str, Cell] = field(repr=False)
    worst_cycles: int


def instruction_layout(address_bits: int) -> data.StructLayout:
    """A jump's target takes `port` and `indexed` as its top bits."""
    return data.StructLayout({"address": address_bits, "port": 1, "indexed": 1, "variant": 3, "group": Group})


def step_cycles(group: Group, steps: int) -> int:
    return steps + (2 if group == Group.MULTIPLY else 3)
