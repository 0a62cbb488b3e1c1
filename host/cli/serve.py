"""graymem serve"""

import contextlib
import os
import sys
import threading
from argparse import ArgumentParser, Namespace

from ..model.errors import GraymemError
from ..sim.board import PseudoTerminal, SimulatedBoard
from .common import report
from .designs import add_design, design_of


def add_arguments(parser: ArgumentParser) -> None:
    add_design(parser)


def run(arguments: Namespace) -> int:
    if not hasattr(os, "openpty"):
        raise GraymemError("serve needs a pseudo-terminal, which Windows lacks; use --on sim, or run it under WSL")
    design = design_of(arguments)
    with contextlib.closing(PseudoTerminal(SimulatedBoard(design))) as terminal, contextlib.suppress(KeyboardInterrupt):
        # A pseudo-terminal ignores its rate, but on macOS it refuses any above the standard ones.
        options = f"--on {terminal.path}" + " --baud 115200" * (sys.platform == "darwin")
        lines = f"simulating {design.board.name}: {design.config.describe()}", f"use it with {options}; Ctrl-C ends it"
        report(arguments, {"port": terminal.path, "options": options}, *lines)
        threading.Event().wait()
    return 0
