"""graymem serve"""

import contextlib
import threading
from argparse import ArgumentParser, Namespace

from ..sim.board import PseudoTerminal, SimulatedBoard
from .common import report
from .designs import add_design, design_of


def add_arguments(parser: ArgumentParser) -> None:
    add_design(parser)


def run(arguments: Namespace) -> int:
    design, _ = design_of(arguments)
    with contextlib.closing(PseudoTerminal(SimulatedBoard(design))) as terminal, contextlib.suppress(KeyboardInterrupt):
        text = f"simulating {design.board.name}: {design.config.describe()}"
        report(arguments, {"port": terminal.path}, text, f"use it with --on {terminal.path}; Ctrl-C ends it")
        threading.Event().wait()
    return 0
