"""graymem plan"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..boards import planner
from ..boards.catalog import BOARDS, Board, board_named
from ..boards.design import Design
from ..boards.presets import PRESETS
from ..boards.resources import usage
from ..files.images import picture_size
from ..hw.memory_timing import recall_cycles
from ..memory.fitting import check_fit
from ..model.config import MemoryConfig
from ..model.errors import GraymemError
from ..recognizer import planning
from .common import given, note, refuse_options, report_table
from .designs import CORE_OPTIONS, index_of, job_of, planned
from .learning import add_network, network_of, within_limit
from .pictures import distinct_images, is_one_archive

_COUNTS = (8, 16, 32, 64, 128)
_TYPICAL_STEPS = 2


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "pictures",
        nargs="*",
        type=Path,
        metavar="IMAGE|FOLDER|FILE",
        help="pictures, a memory or index file, or presets",
    )
    parser.add_argument("--board", metavar="NAME", help=", ".join(BOARDS))
    add_network(parser, "the images' size; without it, the largest that fits")
    parser.add_argument("--images", type=int, metavar="M", help="how many; without it, the most that fit")
    parser.add_argument("--lanes", type=int, metavar="N")


def run(arguments: Namespace) -> int:
    """With nothing to go on, it lists the presets."""
    names = list(map(str, arguments.pictures))
    if set(names) <= PRESETS.keys() and (names or not given(arguments, ("size", "board", "images"))):
        refuse_options(arguments, (*CORE_OPTIONS, "images", "board"), "a preset" if names else "the list of presets")
        report_table(arguments, [{"preset": name, **_row(PRESETS[name])} for name in names or PRESETS])
        return 0

    boards = [board_named(arguments.board)] if arguments.board else list(BOARDS.values())
    paths = distinct_images(arguments.pictures)
    arguments.source = paths[0] if is_one_archive(paths) else None
    if paths and not arguments.source:
        arguments.images = arguments.images or len(paths)
    is_job = arguments.source or (arguments.size and arguments.images is not None)
    designs = _holding(arguments, boards) if is_job else _largest(arguments, boards, paths)
    report_table(arguments, [_row(design) for design in designs])
    if not arguments.json:
        note(f"cells are estimated; a recall is counted with {_TYPICAL_STEPS} steps")
    return 0


def _holding(arguments: Namespace, boards: list[Board]) -> list[Design]:
    index = index_of(arguments)
    job, contents = ({}, None) if index else job_of(arguments)
    designs = [planning.best_design(board, *index) if index else planner.best_design(board, **job) for board in boards]
    fitting = [design for design in designs if design]
    if not fitting:
        planned(arguments, boards[-1].name)  # says what would fit
    if contents is not None:
        check_fit(contents, fitting[0].config)
    return fitting


def _largest(arguments: Namespace, boards: list[Board], paths: list[Path]) -> list[Design]:
    if arguments.lanes is not None:
        raise GraymemError("--lanes needs both a size and a number of images")
    width, height = picture_size(paths[0]) if paths else (2048, 2048)
    counts = _COUNTS if arguments.images is None and not arguments.size else [arguments.images]
    designs = [_fullest(arguments, board, (width, height), count) for board in boards for count in counts]
    if not any(designs):
        raise GraymemError("nothing like that fits; try fewer or smaller images, or fewer levels")
    return [design for design in designs if design]


def _fullest(arguments: Namespace, board: Board, native: tuple[int, int], count: int | None) -> Design | None:
    """The most images of the size given, or the largest size for the count given."""
    network: Any = network_of(arguments, arguments.size or within_limit(native))
    options = {"dense": arguments.engine == "dense", "weight_bits": arguments.weight_bits}
    if count is None:
        count = planner.most_images(board, network, **options)
    else:
        network = planner.largest_size(board, network, count, **options)
    return planner.best_design(board, network, count, **options) if network and count else None


def _row(design: Design) -> dict[str, Any]:
    config, is_memory = design.config, isinstance(design.config, MemoryConfig)
    return {
        "board": design.board.name,
        "engine": config.engine if is_memory else "recognizer",
        "size": f"{config.width}x{config.height}",
        "images": config.capacity,
        "bits": config.weight_bits if is_memory else None,
        "lanes": config.lanes,
        **usage(design)._asdict(),
        "clock_mhz": design.clock_mhz,
        "cycles": recall_cycles(config, _TYPICAL_STEPS) if is_memory else planning.frame_cycles(config),
    }
