"""What a recognizer takes of a chip."""

from amaranth import Shape

from ....hw.recognizer import timing
from ....hw.recognizer.mapping import coefficients_layout
from ....hw.recognizer.regulariser import field_depth
from ....hw.recognizer.streams import ACTIVITY, pooled_shape, winner_layout
from ....model.recognizer.config import RecognizerConfig
from ...catalog import Chip
from ...mapping import Ram, Usage, map_ram, multipliers_for, total

# Logic cells, fitted to synthesised designs: the fixed part with the link, and then for each filter, filter
# without a multiplier, regularisation step, edge level, bit of a bank's word, and place in the ranking.
_CELLS = {"ice40": (2080, 100, 107, 580, 100, 8, 45), "ecp5": (3190, 35, 107, 600, 100, 3, 45)}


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
    return total([Usage(cells, 0, 0, multipliers), _coefficients(config, chip), *(map_ram(ram, chip) for ram in rams)])


def _coefficients(config: RecognizerConfig, chip: Chip) -> Usage:
    """A table that is never written costs Yosys a sixteenth of a cell for each bit, if it goes into logic."""
    table = Ram(config.side**2 // 2, coefficients_layout(config).size)
    blocks, cells = map_ram(table, chip).block_rams, table.depth * table.width // 16
    in_blocks = 0 < blocks * (64 if chip.family == "ice40" else 128) < cells
    return Usage(0, blocks, 0, 0) if in_blocks else Usage(2 * cells, 0, 0, 0)
