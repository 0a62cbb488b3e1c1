"""graymem program"""

from argparse import ArgumentParser, Namespace

from ..boards.build import build
from ..boards.catalog import DEFAULT_BAUD
from ..boards.program import program, programmer
from .common import report
from .designs import add_design, design_of


def add_arguments(parser: ArgumentParser) -> None:
    add_design(parser)


def run(arguments: Namespace) -> int:
    design = design_of(arguments)
    programmer(design.board)  # before minutes of building
    bitstream = build(design).bitstream
    program(design.board, bitstream)
    options = "--on PORT" + (f" --baud {design.baud}" if design.baud != DEFAULT_BAUD else "")
    record = {"board": design.board.name, "bitstream": str(bitstream), "baud": design.baud}
    report(arguments, record, f"{design.board.name} now holds: {design.config.describe()}", f"use it with {options}")
    return 0
