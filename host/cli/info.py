"""graymem info"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tabulate import tabulate

from ..files.drawing import contact_sheet
from ..files.names import printable
from ..files.output import check_outputs
from ..memory import ImageMemory
from ..model.errors import GraymemError
from ..stored import load
from .common import add_output, report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    add_output(parser, "PNG", "draw a contact sheet of a memory's images")


def run(arguments: Namespace) -> int:
    held = load(arguments.file)
    columns: dict[str, Any] = {"names": held.names}
    if any(label is not None for label in held.labels):
        columns["labels"] = held.labels
    if isinstance(held, ImageMemory):
        columns["margins"] = held.margins().tolist()
    summary = held.summary()
    if arguments.output:
        if not isinstance(held, ImageMemory):
            raise GraymemError("an index holds codes, not pictures, so it has no contact sheet")
        check_outputs([arguments.output], [arguments.file], force=arguments.force)
        contact_sheet(arguments.output, held.images, held.names, held.levels)
    facts = tabulate([(key.replace("_", " "), str(value)) for key, value in summary.items()], tablefmt="plain")
    shown = {
        key: ["-" if value is None else printable(str(value)) for value in values] for key, values in columns.items()
    }
    listing = tabulate(shown, [key[:-1] for key in columns], showindex=True, disable_numparse=True)
    report(arguments, summary | columns, *f"{facts}\n\n{listing}".split("\n"))
    return 0
