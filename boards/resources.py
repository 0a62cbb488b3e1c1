"""What a design takes of its chip, without running the toolchain."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..hw.factored.counters import tally_layout
from ..hw.factored.margins import blocks, gram_bits, sum_bits
from ..hw.factored.sweep import update_latency
from ..hw.factored.weak_list import entry_layout, gram_rows
from ..hw.link.link import TRANSMIT_BYTES
from ..model.config import MemoryConfig
from ..model.recognizer.config import RecognizerConfig
from .catalog import Chip
from .design import Design
from .mapping import Ram, Usage, map_ram, multipliers_for, total
from .recognizer import recognizer_usage

# Logic cells for each unit of `_features`, fitted to synthesised designs by family and `dense`.
_CELLS = {
    ("ice40", False): (1510, 0.9, 10.2, 2.0, 1.0, 2.8),
    ("ice40", True): (1650, 1.7, 7.8, 1.3, 9.4, 1.8),
    ("ecp5", False): (1233.1, 23.09, 3.3, 2.86, 0.34, 4.29),
    ("ecp5", True): (1520, 0, 2.6, 1.9, 17.8, 3.0),
}


def memory_rams(config: MemoryConfig) -> list[Ram]:
    planes, lanes, groups = config.planes, config.lanes, config.groups
    states = planes * config.state_bits
    table = Ram(config.words, lanes * config.entry_bits, 1 if config.dense else lanes, single_port=True)
    rams = [table] * planes + [Ram(config.pixels, states)]
    if config.dense:
        rams += [Ram(config.pixels, config.capacity * planes, config.capacity)] * 2
        return [*rams, Ram(2 * groups, lanes * states, lanes), *[Ram(2 * config.pixels, config.weight_bits)] * planes]

    learners, learning_lanes = config.learners, config.learn_words * lanes
    learner = [
        Ram(blocks(config) * gram_rows(config), learning_lanes * gram_bits(config), learning_lanes)
    ] * config.picks
    learner += [Ram(2 * groups, entry_layout(config).size)] * (groups > 1)
    rings = [
        Ram(groups - config.learn_words, lanes * sum_bits(config)),
        Ram(groups, tally_layout(config).size),
    ] * learners
    rings += [Ram(groups, lanes * config.overlap_bits)] * 2 * config.layers
    rings += [Ram(groups + update_latency(config), planes * lanes)]
    return rams + learner * learners + [ring for ring in rings if ring.depth > 2]


def _features(config: MemoryConfig, soft_multipliers: bool) -> list[int]:
    """The constant part, planes, recall's adders, learning's adders, its control, and multipliers in logic."""
    wide, narrow = _factors(config)
    products = config.planes * config.lanes
    if config.dense:
        adders, control = (
            config.planes * config.capacity * (config.margin_bits + 8),
            config.planes * config.margin_bits,
        )
    else:
        lane_bits = (config.learn_words + 1) * sum_bits(config) + config.learn_pairs * gram_bits(config)
        adders = config.learners * config.lanes * lane_bits
        control = config.learners * (config.capacity + 400)
    soft = products * wide * narrow * soft_multipliers
    return [1, config.planes * config.sum_bits, products * (wide + narrow), adders, control, soft]


def _factors(config: MemoryConfig) -> tuple[int, int]:
    return (config.weight_bits, config.state_bits) if config.dense else (config.overlap_bits, config.entry_bits)


def memory_usage(config: MemoryConfig, chip: Chip) -> Usage:
    """Synthesis makes all multipliers of one kind, so where the chip has too few, they all go into logic."""
    multipliers = config.planes * config.lanes * multipliers_for(*_factors(config), chip)
    multipliers *= multipliers <= chip.multipliers
    cells = int(np.dot(_CELLS[chip.family, config.dense], _features(config, not multipliers)))
    return total([Usage(cells, 0, 0, multipliers), *(map_ram(ram, chip) for ram in memory_rams(config))])


# For each class of configuration: what its core takes, with the link's logic but without the link's RAM.
CORE_USAGE: dict[type, Callable[[Any, Chip], Usage]] = {MemoryConfig: memory_usage, RecognizerConfig: recognizer_usage}


def usage(design: Design) -> Usage:
    chip = design.board.chip
    queues = [map_ram(Ram(depth, 8), chip) for depth in (design.receive_bytes, TRANSMIT_BYTES)]
    return total([CORE_USAGE[type(design.config)](design.config, chip), *queues])
