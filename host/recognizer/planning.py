"""Which recognizer holds an index on a board."""

import bisect
from dataclasses import replace

from ..boards.catalog import Board
from ..boards.design import Design
from ..boards.planner import shortfalls
from ..boards.presets import presets_for
from ..hw.recognizer.commands import Op
from ..hw.recognizer.timing import command_cycles
from ..model.errors import GraymemError
from ..model.recognizer.config import MAX_CAPACITY, Encoding, RecognizerConfig

_MOST_BANKS = 14


def frame_cycles(config: RecognizerConfig) -> int:
    """From a frame's first pixel to its answer, with the memory full."""
    return command_cycles(config, Op.FIND, config.capacity)


def best_design(board: Board, encoding: Encoding, count: int) -> Design | None:
    """The preset that holds `count` images, or else the quickest design that fits."""
    for preset in presets_for(board, RecognizerConfig, count):
        if preset.config.encoding_fields == encoding.encoding_fields:
            return preset
    return next((design for design in _candidates(board, encoding, count) if not shortfalls(design)), None)


def plan_for(board: Board, encoding: Encoding, count: int) -> Design:
    """As `best_design`, or an error that says how many images do fit."""
    if design := best_design(board, encoding, count):
        return design
    fewer = range(1, min(count, MAX_CAPACITY + 1))
    if most := bisect.bisect(fewer, False, key=lambda number: not best_design(board, encoding, number)):
        raise GraymemError(f"{board.name} holds {most:,} such images, not {count:,}; remove some, or change boards")
    lacking = " and ".join(shortfalls(_candidates(board, encoding, 1)[-1]))
    raise GraymemError(f"coding {encoding.describe()} does not fit {board.name}: it needs {lacking}")


def _candidates(board: Board, encoding: Encoding, count: int) -> list[Design]:
    """Quickest first. Banks are added only until the search takes a quarter as long as the pixels."""
    if count > MAX_CAPACITY:
        return []
    configs, widest = [], RecognizerConfig.holding(encoding, count)
    for one in (replace(widest, lanes=lanes) for lanes in range(1, widest.lanes + 1)):
        useful = min(-(-4 * one.depth // encoding.pixels), one.words, count, _MOST_BANKS)
        configs += [replace(one, banks=banks) for banks in range(1, useful + 1)]
    return [Design(board, config, board.chip.clock_mhz) for config in sorted(configs, key=frame_cycles)]
