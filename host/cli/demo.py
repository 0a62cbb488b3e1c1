"""graymem demo"""

import importlib
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files.drawing import check_sheet
from ..files.output import check_outputs
from .common import add_output, add_seed


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("system", nargs="?", choices=["memory", "recognizer"], default="memory")
    add_output(parser, "PNG", "the picture to write (default: graymem-demo.png, here)")
    parser.add_argument("--on", default="sim", metavar="sim|model|PORT", help="default: simulated gateware")
    add_seed(parser)


def run(arguments: Namespace) -> int:
    output = arguments.output or Path("graymem-demo.png")
    check_sheet(output)
    check_outputs([output], force=arguments.force or arguments.output is None)
    importlib.import_module(f".demo_{arguments.system}", __package__).show(arguments, output)
    return 0
