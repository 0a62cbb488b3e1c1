"""What a recognizer takes of a chip."""

from dataclasses import replace

from amaranth import Shape

from ....hw.calculator.instructions import instruction_layout
from ....hw.recognizer import timing
from ....hw.recognizer.mapping import coefficients_layout
from ....hw.recognizer.regulariser import field_depth
from ....hw.recognizer.streams import ACTIVITY, index_bits, pooled_shape, winner_layout
from ....hw.recognizer.verdict.neighbours import edge_layout, row_depth
from ....hw.recognizer.verdict.program import verdict_program
from ....hw.recognizer.verdict.tags import tag_widths
from ....model.recognizer.config import MAX_CAPACITY, RecognizerConfig
from ...catalog import Chip
from ...mapping import Ram, Usage, map_ram, multipliers_for, total

# Logic cells, fitted to synthesised designs: the fixed part with the link, and then for each filter, filter
# without a multiplier, regularisation step, edge level, bit of a bank's word, and place in the ranking.
_CELLS = {"ice40": (2540, 27, 107, 633, 138, 5, 76), "ecp5": (2004, 34, 107, 432, 248, 5, 165)}
# The verdict's: for each bit of the calculator's word, one of the widest symbol, and bit that can be fetched.
_VERDICT_CELLS = {"ice40": (45, 27, 2), "ecp5": (34, 11, 0)}


def recognizer_usage(config: RecognizerConfig, chip: Chip) -> Usage:
    pixel_bits = Shape.cast(pooled_shape(config)).width
    squares = config.width // config.pool
    rams = [Ram(timing.line_rows(config) << (squares - 1).bit_length(), pixel_bits)] * 2
    rams += [Ram(squares, pixel_bits)] * (config.pool > 1 and squares > 2)
    rams += [Ram(field_depth(config), ACTIVITY.width)] * 2 * config.steps
    rams += [Ram(config.hypercolumns, winner_layout(config).size), Ram(config.words, config.word_bits)]
    rams += [Ram(config.depth, config.word_bits, single_port=True)] * config.banks

    multipliers = config.filters * multipliers_for(pixel_bits + 1, 4, chip)
    multipliers *= multipliers <= chip.multipliers
    counts = [1, config.filters, config.filters * (not multipliers), config.steps, config.edge_levels]
    counts += [config.banks * config.word_bits, config.top]
    cells = sum(count * each for count, each in zip(counts, _CELLS[chip.family], strict=True))
    parts = [Usage(cells, 0, 0, multipliers), *(map_ram(ram, chip) for ram in rams)]
    parts.append(_table(Ram(config.side**2 // 2, coefficients_layout(config).size), chip))
    return total(parts + _verdict(config, chip) if config.verdict else parts)


def _verdict(config: RecognizerConfig, chip: Chip) -> list[Usage]:
    # The planner asks about thousands of configurations, and these differences only change the program's constants.
    alike = replace(config, capacity=min(1 << index_bits(config), MAX_CAPACITY), lanes=1, banks=min(config.banks, 2))
    binary = verdict_program(alike)
    rams = [Ram(config.capacity, width) for width in tag_widths(config).values()]
    rams += [Ram(row_depth(config), edge_layout(config).size)] * (row_depth(config) > 2)
    rams += [Ram(timing.bins(config), config.coded.bit_length()), Ram(len(binary.contents), binary.word_bits)]
    counts = [binary.word_bits, config.widest, (config.banks + 1) * config.word_bits]
    cells = sum(count * each for count, each in zip(counts, _VERDICT_CELLS[chip.family], strict=True))
    program = _table(Ram(len(binary.words), instruction_layout(binary.address_bits).size), chip)
    return [Usage(cells, 0, 0, 0), program, *(map_ram(ram, chip) for ram in rams)]


def _table(table: Ram, chip: Chip) -> Usage:
    """A table that is never written costs Yosys a sixteenth of a cell for each bit, if it goes into logic."""
    blocks, cells = map_ram(table, chip).block_rams, table.depth * table.width // 16
    in_blocks = 0 < blocks * (64 if chip.family == "ice40" else 128) < cells
    return Usage(0, blocks, 0, 0) if in_blocks else Usage(2 * cells, 0, 0, 0)
