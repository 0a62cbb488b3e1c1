"""The arguments that name gateware, for `plan`, `build`, `program`, `serve` and `export`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..boards.catalog import board_named
from ..boards.design import Design
from ..boards.planner import plan_for, shortfalls
from ..boards.presets import PRESETS, preset_named
from ..files.archive import archive_kind
from ..memory.contents import Contents
from ..memory.fitting import bits_for, check_engine, check_fit, is_dense
from ..model.errors import GraymemError, check_range
from ..model.recognizer.config import Encoding
from ..recognizer import Recognizer, planning
from .common import given, refuse_options
from .learning import ENGINE_OPTIONS, NETWORK_OPTIONS, add_network, network_of

LEARNER_OPTIONS = ("learn_words", "learners", "learn_pairs")
CORE_OPTIONS = (*NETWORK_OPTIONS, *ENGINE_OPTIONS, "lanes", *LEARNER_OPTIONS)


def add_core(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", nargs="?", metavar="PRESET|FILE", help=f"a memory or index file, or one of {', '.join(PRESETS)}"
    )
    add_network(parser, "the images' size, without a preset or a file")
    parser.add_argument("--images", type=int, metavar="M", help="how many images it must hold")
    parser.add_argument("--lanes", type=int, metavar="N", help="weights that each plane reads in a cycle")


def add_design(parser: ArgumentParser) -> None:
    add_core(parser)
    parser.add_argument("--board", metavar="NAME", help="see 'graymem plan'")
    parser.add_argument("--clock", type=int, metavar="MHZ")
    parser.add_argument("--baud", type=int, help="the serial line's rate (default: the board's, if the core keeps up)")


def preset_of(arguments: Namespace) -> Design | None:
    if arguments.source is None or (arguments.source not in PRESETS and Path(arguments.source).exists()):
        return None
    preset = preset_named(arguments.source)
    refuse_options(arguments, (*CORE_OPTIONS, "images"), "a preset")
    return preset


def index_of(arguments: Namespace) -> tuple[Encoding, int] | None:
    """If the source is an index file: its encoding, and how many patterns the gateware must hold."""
    if arguments.source is None or archive_kind(arguments.source) != "index":
        return None
    refuse_options(arguments, CORE_OPTIONS, "an index file")
    recognizer = Recognizer.load(arguments.source)
    return recognizer.encoding, max(arguments.images or 0, len(recognizer))


def job_of(arguments: Namespace) -> tuple[dict[str, Any], Contents | None]:
    """The planner's arguments, from a memory file or from the options."""
    job = {"dense": bool(is_dense(arguments.engine)), **given(arguments, ("weight_bits", "lanes"))}
    if arguments.source is None:
        if arguments.size is None or arguments.images is None:
            raise GraymemError("name a preset or a memory file, or give --size and --images")
        return job | {"network": network_of(arguments, arguments.size), "count": arguments.images}, None
    refuse_options(arguments, NETWORK_OPTIONS, "a memory file")
    contents = Contents.load(arguments.source)
    recipe, dense = contents.recipe, job["dense"] if arguments.engine else contents.recipe.dense
    check_engine(contents.pictures.network, dense)
    count = max(arguments.images or recipe.capacity or 0, len(contents.pictures.images))
    stored = {"network": contents.pictures.network, "count": count, "dense": dense}
    return {"weight_bits": bits_for(contents, dense)} | job | stored, contents


def planned(arguments: Namespace, board: str | None) -> Design:
    index = index_of(arguments)
    job, contents = ({}, None) if index else job_of(arguments)
    if board is None:
        raise GraymemError("say which board, with --board; 'graymem plan' lists them")
    design = planning.plan_for(board_named(board), *index) if index else plan_for(board, **job)
    if contents is not None:
        check_fit(contents, design.config)
    return design


def design_of(arguments: Namespace) -> tuple[Design, str]:
    """Also gives a name for its files."""
    if design := preset_of(arguments):
        name, board = arguments.source, board_named(arguments.board) if arguments.board else design.board
        if board != design.board:
            name = f"{name}-on-{board.name}"
    else:
        design = planned(arguments, arguments.board)
        board, config = design.board, design.config
        name = f"{board.name}-{config.width}x{config.height}x{config.capacity}"
    if (clock := arguments.clock) is None:
        clock = design.clock_mhz if board.chip == design.board.chip else board.chip.clock_mhz
    check_range("--clock", clock, 1, 400)
    design = replace(design, board=board, clock_mhz=clock, chosen_baud=arguments.baud)
    if lacking := shortfalls(design):
        raise GraymemError(
            f"{arguments.source} does not fit {board.name}: it needs {' and '.join(lacking)}; "
            f"'graymem plan --board {board.name}' shows what does"
        )
    return design, name
