"""Which memory fits which board."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from ..model.config import COUNTER_BITS, DENSE_BITS, MAX_IMAGES, MAX_PIXELS, MemoryConfig, Network
from ..model.errors import GraymemError, check_range
from .catalog import BOARDS, Board, board_named
from .design import Design
from .presets import PRESETS, presets_for
from .resources import usage

# Fuller chips than this place slowly, or miss their clock. A dense learner's many short adders pack worse.
_USABLE_CELLS = {"ice40": 0.85, "ecp5": 0.6}
_ROUTABLE_CELLS = 28_000
_DENSE_PACKING = 0.9
_WIDTHS = {False: (COUNTER_BITS,), True: (DENSE_BITS, 10, 8)}  # by `dense`
_MOST_LANES = 64
_SHORT_ROW = 24
_PAIRS_FROM = 17  # images, at which G needs a second tier of an ECP5's small RAMs anyway


def _demands(design: Design) -> dict[str, tuple[int, int]]:
    """What it needs, and what the chip has. Presets have been routed, and need no estimate of their logic."""
    chip, used = design.board.chip, usage(design)
    routed = any((preset.board.chip, preset.config) == (chip, design.config) for preset in PRESETS.values())
    packing = _DENSE_PACKING if getattr(design.config, "dense", False) else 1
    usable = min(int(chip.cells * _USABLE_CELLS[chip.family] * packing), _ROUTABLE_CELLS)
    return {
        "block RAMs": (used.block_rams, chip.block_rams),
        "SPRAMs": (used.sprams, chip.sprams),
        "logic cells": (0 if routed else used.cells, usable),
    }


def shortfalls(design: Design) -> list[str]:
    """What the chip has too little of."""
    return [f"{need:,} {name} of {have:,}" for name, (need, have) in _demands(design).items() if need > have]


def _fullness(design: Design) -> float:
    return max(need / have for need, have in _demands(design).values() if have)


def best_design(
    board: Board,
    network: Network,
    count: int,
    *,
    dense: bool = False,
    weight_bits: int | None = None,
    lanes: int | None = None,
) -> Design | None:
    """The preset that holds the job, or else the design that recalls fastest, and then learns fastest."""
    check_range("the number of images", count, 1, MAX_IMAGES)
    for preset in presets_for(board, MemoryConfig, count):
        config = preset.config
        same = (config.network, config.dense, config.weight_bits, config.lanes)
        if same == (network, dense, weight_bits or config.weight_bits, lanes or config.lanes):
            return preset
    widths = (weight_bits,) if weight_bits is not None else _WIDTHS[dense]
    for bits, capacity in itertools.product(widths, [count] if dense else _capacities(count)):
        for config in _candidates(network, capacity, dense, bits, lanes):
            if config.table_bits > board.chip.ram_bits:
                break
            if not shortfalls(design := Design(board, config, board.chip.clock_mhz)):
                return _fastest_learning(design)
    return None


def plan_for(
    board: str,
    network: Network,
    count: int,
    *,
    dense: bool = False,
    weight_bits: int | None = None,
    lanes: int | None = None,
) -> Design:
    """As `best_design`, or an error that gives the nearest things that do fit."""
    chosen = board_named(board)
    options: dict[str, Any] = {"dense": dense, "weight_bits": weight_bits}
    if design := best_design(chosen, network, count, dense=dense, weight_bits=weight_bits, lanes=lanes):
        return design
    tried = _candidates(network, count, dense, weight_bits or _WIDTHS[dense][-1], lanes)
    closest = min((Design(chosen, config, chosen.chip.clock_mhz) for config in tried), key=_fullness)
    nearest = []
    if lanes and (design := best_design(chosen, network, count, **options)):
        nearest.append(f"--lanes {design.config.lanes}")
    else:
        if smaller := largest_size(chosen, network, count, **options):
            nearest.append(f"{count} images of {smaller.width}x{smaller.height}")
        if fewer := most_images(chosen, network, **options):
            nearest.append(f"{fewer} images of {network.width}x{network.height}")
    nearest += [
        f"the board {name}"
        for name, other in BOARDS.items()
        if other.chip != chosen.chip and best_design(other, network, count, **options)
    ][:1]
    lacking = " and ".join(shortfalls(closest))
    raise GraymemError(
        f"{closest.config.describe()} does not fit {chosen.name}: it needs {lacking}. "
        f"What fits: {'; '.join(nearest) or 'fewer images, at fewer levels'}"
    )


def most_images(board: Board, network: Network, *, dense: bool = False, weight_bits: int | None = None) -> int:
    """For learning to be worth it, there are never more images than a layer has neurons."""
    counts = range(1, min(MAX_IMAGES, network.neurons) + 1)
    return bisect.bisect(counts, False, key=lambda count: not _fits(board, network, count, dense, weight_bits))


def largest_size(
    board: Board, network: Network, count: int, *, dense: bool = False, weight_bits: int | None = None
) -> Network | None:
    """`network`, shrunk as little as will fit, and keeping its shape."""
    longer = max(network.size)

    def shrunk(side: int) -> Network:
        width, height = (max(1, round(length * side / longer)) for length in network.size)
        return replace(network, width=width, height=height)

    sides = range(2, min(longer, int(MAX_PIXELS**0.5)) + 1)
    fitting = bisect.bisect(sides, False, key=lambda side: not _fits(board, shrunk(side), count, dense, weight_bits))
    largest = shrunk(sides[fitting - 1]) if fitting else None
    return largest if largest and largest.neurons >= count else None


def _fits(board: Board, network: Network, count: int, dense: bool, weight_bits: int | None) -> bool:
    return best_design(board, network, count, dense=dense, weight_bits=weight_bits) is not None


def _capacities(count: int) -> list[int]:
    """Room to spare can take less logic, as a short row's rings go into flip-flops and a longer one's into RAM."""
    return [count, *range(count + 2 - count % 2, _SHORT_ROW + 1, 2)]


def _candidates(network: Network, count: int, dense: bool, bits: int, lanes: int | None) -> Iterator[MemoryConfig]:
    """From the most lanes to the fewest, each with the least that learning can do with."""
    row = network.pixels if dense else count
    useful = {-(-row // -(-row // most)) for most in range(1, min(row, _MOST_LANES) + 1)}
    fewest = 1 if network.coupled else network.planes
    for number in [lanes] if lanes is not None else sorted(useful, reverse=True):
        yield MemoryConfig(
            **asdict(network), capacity=count, dense=dense, weight_bits=bits, lanes=number, learners=fewest
        )


def _fastest_learning(design: Design) -> Design:
    config = design.config
    if config.dense:
        return design
    options = [
        replace(config, learn_words=words, learners=learners, learn_pairs=pairs)
        for words in range(1, 9)
        if config.groups % words == 0
        for learners in range(config.learners, config.planes + 1)
        if config.planes % learners == 0
        for pairs in {False, config.lanes == config.capacity >= _PAIRS_FROM}
    ]
    options.sort(key=lambda option: (-option.learn_words * option.learners, option.learn_words, -option.picks))
    return next(faster for option in options if not shortfalls(faster := replace(design, config=option)))
