"""graymem remove"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .files import load, save


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("names", nargs="+", metavar="NAME", help="as 'graymem info' lists them")


def run(arguments: Namespace) -> int:
    held = load(arguments.file)
    held.remove(arguments.names)
    save(arguments, held)
    return 0
