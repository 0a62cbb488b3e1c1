"""From a list of instructions to the words of a ROM, and to the most cycles that they can take."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from .instructions import JUMP_CYCLES, LENGTHS, Group, Instruction, When, instruction_layout, step_cycles

_STEPPED = (Group.MULTIPLY, Group.DIVIDE)


def step_lengths(code: Sequence[Instruction]) -> list[int]:
    """The numbers of steps on offer. The one that saves the least time gives way to the next, until few are left."""
    uses = Counter[int]({1: 0})
    for instruction in code:
        if instruction.group in _STEPPED:
            uses[instruction.variant] += instruction.times
    while len(lengths := sorted(uses)) > LENGTHS:
        short, long = min(pairwise(lengths), key=lambda pair: uses[pair[0]] * (pair[1] - pair[0]))
        uses[long] += uses.pop(short)
    return lengths


def encode(code: Sequence[Instruction], lengths: list[int], address_bits: int) -> list[int]:
    layout, words = instruction_layout(address_bits), []
    for each in code:
        variant = bisect_left(lengths, each.variant) if each.group in _STEPPED else each.variant
        fields = {"group": each.group, "variant": variant}
        if each.cell is not None:
            fields |= {"address": each.cell.address, "port": each.cell.port, "indexed": each.cell.indexed}
        word = sum(int(value) << layout[name].offset for name, value in fields.items())
        words.append(word | (each.target.place if each.target else 0))
    return words


def worst_cycles(code: Sequence[Instruction], lengths: list[int]) -> int:
    """From `run` to `done` by the longest way, with each loop run as often as it can be."""
    left = [0] * (len(code) + 1)
    for place, each in reversed(list(enumerate(code))):
        if each.target is None:
            stepped = each.group in _STEPPED
            cycles = step_cycles(each.group, lengths[bisect_left(lengths, each.variant)]) if stepped else 1
            left[place] = each.times * cycles + left[place + 1]
        elif each.target.place != place:  # a program ends in a jump to itself
            taken = each.times * (JUMP_CYCLES + each.waits) + left[max(each.target.place, place + 1)]
            conditional = each.variant in (When.NEGATIVE, When.NOT_NEGATIVE)
            left[place] = max(taken, conditional * (each.times + left[place + 1]))
    return JUMP_CYCLES + left[0]
