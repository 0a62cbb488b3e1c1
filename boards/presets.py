"""The designs that graymem ships, each routed at the clock given here."""

from dataclasses import replace
from typing import Any

from ..model.config import MemoryConfig
from ..model.errors import GraymemError
from . import recognizer
from .catalog import BOARDS, Board
from .design import Design

PRESETS = {
    "icebreaker": Design(
        BOARDS["icebreaker"],
        MemoryConfig(width=25, height=25, capacity=50, lanes=2, learn_words=5, learners=1),
        clock_mhz=42,
    ),
    "icebreaker-dense": Design(
        BOARDS["icebreaker"],
        MemoryConfig(width=11, height=11, capacity=16, dense=True, coupled=False, weight_bits=8),
        clock_mhz=48,
    ),
    "hx8k": Design(BOARDS["hx8k"], MemoryConfig(width=16, height=16, capacity=8, learners=1), clock_mhz=75),
    # With a learner for each plane, nextpnr does not finish routing.
    "ulx3s": Design(
        BOARDS["ulx3s"],
        MemoryConfig(width=50, height=50, capacity=32, lanes=32, learners=2, learn_pairs=True),
        clock_mhz=75,
    ),
    "ulx3s-dense": Design(
        BOARDS["ulx3s"],
        MemoryConfig(width=16, height=16, capacity=32, dense=True, coupled=False, weight_bits=12, lanes=32),
        clock_mhz=75,
    ),
    **recognizer.PRESETS,
}


def presets_for(board: Board, kind: type[Any], count: int) -> list[Design]:
    """The presets with a configuration of this `kind` that hold `count` images on the board's chip."""
    return [
        replace(preset, board=board)
        for preset in PRESETS.values()
        if type(preset.config) is kind and preset.board.chip == board.chip and count <= preset.config.capacity
    ]


def preset_named(name: str) -> Design:
    if name not in PRESETS:
        raise GraymemError(f"there is no preset {name!r}; the presets are {', '.join(PRESETS)}")
    return PRESETS[name]
