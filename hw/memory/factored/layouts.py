"""The factored engine's words."""

from typing import Any

from amaranth import Cat, Module, Mux, Value, signed
from amaranth.lib import data

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, thermometer


def word_layout(config: MemoryConfig) -> data.ArrayLayout:
    """A word of the table: one neuron's ξ a, for `lanes` images. A learnt counter is never zero."""
    return data.ArrayLayout(signed(config.entry_bits), config.lanes)


def pattern_bits(word: Any) -> Value:
    return Cat(~entry[-1] for entry in word)


def lanes_in_use(m: Module, config: MemoryConfig, images: Value, advance: Value) -> Value:
    """Which lanes of the word passing at `advance` hold images."""
    if config.groups == 1:
        return thermometer(images, config.lanes)
    first_image, _ = counter(m, "first_image", config.groups, advance, stride=config.lanes)
    left = images - first_image
    return Mux(left[-1], 0, thermometer(left[:-1], config.lanes))


def overlaps_layout(config: MemoryConfig, count: int) -> data.ArrayLayout:
    return data.ArrayLayout(signed(config.overlap_bits), count)
