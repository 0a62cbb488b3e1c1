"""The factored engine's words."""

from amaranth import signed
from amaranth.lib import data

from ...model.config import MemoryConfig


def word_layout(config: MemoryConfig) -> data.ArrayLayout:
    """A word of the table: one neuron's counter and pattern bit, for `lanes` images."""
    return data.ArrayLayout(data.StructLayout({"counter": config.weight_bits, "bit": 1}), config.lanes)


def overlaps_layout(config: MemoryConfig, count: int) -> data.ArrayLayout:
    return data.ArrayLayout(signed(config.overlap_bits), count)
