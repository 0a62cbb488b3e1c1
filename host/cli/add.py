"""graymem add"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..images import names_for, read_image
from ..memory import ImageMemory
from .files import load, save
from .pictures import distinct_images, read_all


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE|FOLDER", help="scaled to the stored size")


def run(arguments: Namespace) -> int:
    held, paths = load(arguments.file), distinct_images(arguments.images)
    if isinstance(held, ImageMemory):
        held.network.check_count((len(held) + len(paths)) * held.contents.pictures.tiles_each)
        held.add(read_all(paths, held.size, held.levels), names_for(paths, held.names))
    else:
        held.add((read_image(path, held.frame_size, 256) for path in paths), names_for(paths, held.names))
    save(arguments, held)
    return 0
