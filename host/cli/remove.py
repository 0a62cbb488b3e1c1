"""graymem remove"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .files import editing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("names", nargs="+", metavar="NAME", help="as 'graymem info' lists them")


def run(arguments: Namespace) -> int:
    with editing(arguments) as held:
        held.remove(arguments.names)
    return 0
