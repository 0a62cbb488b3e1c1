"""graymem build"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..boards.build import build
from ..boards.design import Design
from ..boards.presets import PRESETS
from ..files.output import check_outputs, replacing
from .common import add_output, report
from .designs import add_design, design_of


def add_arguments(parser: ArgumentParser) -> None:
    add_design(parser)
    add_output(parser, "FILE", "the bitstream (default: in the folder build)")
    parser.add_argument("--no-cache", action="store_true", help="run the tools again even if the result is cached")


def run(arguments: Namespace) -> int:
    design = design_of(arguments)
    if arguments.output:
        check_outputs([arguments.output], [Path(arguments.source or "")], force=arguments.force)
    built, chip = build(design, cache=not arguments.no_cache), design.board.chip
    output = arguments.output or Path("build", _name(design, arguments.source) + built.bitstream.suffix)
    with replacing(output) as file:
        file.write(built.bitstream.read_bytes())

    record = {"bitstream": str(output), "clock_mhz": built.clock_mhz, "fmax_mhz": built.fmax_mhz, "baud": design.baud}
    record |= {"board": design.board.name, "seed": built.seed, **built.used, "logs": str(built.bitstream.parent)}
    labels = {"cells": "logic cells", "block_rams": "block RAMs", "sprams": "SPRAMs", "multipliers": "DSP blocks"}
    used = [
        f"{built.used[key]:,} of {getattr(chip, key):,} {label}" for key, label in labels.items() if getattr(chip, key)
    ]
    lines = [
        f"{output}: {design.config.describe()}",
        f"{chip.name}: {', '.join(used)}",
        f"runs at {built.clock_mhz} MHz and {design.baud:,} baud; routed Fmax {built.fmax_mhz:.1f} MHz",
    ]
    report(arguments, record, *lines)
    return 0


def _name(design: Design[Any], source: str | None) -> str:
    if source in PRESETS:
        return source + f"-on-{design.board.name}" * (design.board != PRESETS[source].board)
    return f"{design.board.name}-{design.kind.columns(design.config)['size']}x{design.config.capacity}"
