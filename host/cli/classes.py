"""The option that makes each sub-folder a class."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files.folders import find_classes
from .pictures import distinct_images


def add_classes(parser: ArgumentParser) -> None:
    parser.add_argument("--classes", action="store_true", help="each sub-folder holds views of one class")


def labelled_images(arguments: Namespace) -> dict[Path, str | None]:
    """The command's pictures, each once and with its class, if there are classes."""
    if not arguments.classes:
        return dict.fromkeys(distinct_images(arguments.images))
    classes = find_classes(arguments.images)
    return {path: classes[path] for path in distinct_images(sorted({path.parent for path in classes}))}
