"""graymem reproduce"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..model.errors import GraymemError, require
from ..model.progress import activity
from ..output import replacing
from ..reproduce import beyond, costantini, janssen, quality
from .common import add_force, add_seed, report, table_text

_PARTS = {"2003": costantini, "beyond": beyond, "quality": quality, "1990": janssen}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(_PARTS)} (default: all)")
    parser.add_argument("-o", "--output", type=Path, default=Path("reproduction"), metavar="FOLDER")
    add_force(parser)
    parser.add_argument("--quick", action="store_true", help="smaller and fewer trials")
    add_seed(parser)


def run(arguments: Namespace) -> int:
    folder = arguments.output
    for part in arguments.parts:
        if part not in _PARTS:
            raise GraymemError(f"there is no part {part!r}; the parts are {', '.join(_PARTS)}")
    if folder.exists() and any(folder.iterdir()) and not arguments.force:
        raise GraymemError(f"{folder} is not empty; choose another folder, or write into it with --force")
    require("matplotlib", "plot")
    folder.mkdir(parents=True, exist_ok=True)
    sections = []
    for part in arguments.parts or _PARTS:
        with activity(f"reproducing {part}"):
            tables = list(_PARTS[part].run(folder, arguments.seed, arguments.quick))
        for title, rows in tables:
            report(arguments, {"part": part, "title": title, "rows": rows}, "", title, *table_text(rows).split("\n"))
            sections.append(f"## {title}\n\n{table_text(rows, layout='github')}\n")
    with replacing(folder / "tables.md") as file:
        file.write("\n".join(sections).encode())
    return 0
