"""The ports that every graymem core has, so that one link, simulator and exporter serve them all.

1. A core takes one `command`, takes that command's items from `i`, puts its items on `o`, and ends with
   exactly one `result`. Results come in the order of the commands.
2. `i.ready` is high only while a command that the core has taken still needs an item.
3. `o` and `result` hold their payload until it is taken.
4. While `abort` is high, the command in progress ends soon, with a result that says so, and needs no further
   item. `abort` does nothing to an idle core.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from amaranth import Shape
from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.arrays import Array

OP_BITS, MOST_OP_BITS = 4, 7  # the serial link keeps the ops from 128 on for itself


def command_layout(ops: ShapeLike) -> data.StructLayout:
    """An op's further bits go above the argument, so that a command is packed the same way for every core."""
    if not OP_BITS <= (width := Shape.cast(ops).width) <= MOST_OP_BITS:
        raise ValueError(f"ops must have a shape of {OP_BITS} to {MOST_OP_BITS} bits, not {width}")
    wide = {"op": OP_BITS, "op_high": width - OP_BITS} if width > OP_BITS else {}
    return data.StructLayout({"op": ops, "argument": 32} | wide)


def core_ports(
    input_bits: int, output_bits: int, result: data.Layout, ops: ShapeLike = OP_BITS
) -> dict[str, wiring.Member]:
    return {
        "command": In(stream.Signature(command_layout(ops))),
        "i": In(stream.Signature(input_bits)),
        "o": Out(stream.Signature(output_bits)),
        "result": Out(stream.Signature(result)),
        "abort": In(1),
    }


def payload_bits(port: Any) -> int:
    return int(Shape.cast(port.payload.shape()).width)


@dataclass(frozen=True)
class Request:
    """A command with its items. The widths tell a link how tightly it may pack them.

    `follows` says that it relies on what the request before it left behind, so a retry must repeat both.
    """

    op: int
    argument: int = 0
    items: Array = field(default_factory=lambda: np.zeros(0, np.uint32))
    item_bits: int = 1
    reply_items: int = 0
    reply_bits: int = 1
    follows: bool = False

    @property
    def command(self) -> int:
        """The payload for a core's `command` port."""
        high, low = divmod(int(self.op), 1 << OP_BITS)
        return low | (int(self.argument) | high << 32) << OP_BITS


@dataclass(frozen=True)
class Reply:
    """What a command gave. `cycles` leaves out those in which the core only waited for a stream."""

    items: Array
    result: int
    cycles: int


class Device(Protocol):
    """A core that can be driven: in a simulator, or on a board."""

    def run(self, requests: Sequence[Request]) -> list[Reply]: ...
