"""graymem add"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files.folders import names_for
from ..files.images import Reader
from ..files.labels import count_classes
from ..memory import ImageMemory
from ..recognizer import Recognizer
from .classes import add_classes, labelled_images
from .common import note, progress
from .files import editing
from .pictures import add_reading, read_all, reader_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE|FOLDER", help="scaled to the stored size")
    add_classes(parser)
    add_reading(parser)


def run(arguments: Namespace) -> int:
    reader = reader_of(arguments)
    with editing(arguments) as held:
        classes = labelled_images(arguments)
        paths = _not_held(held, list(classes), reader)
        names, labels = names_for(paths, held.names), [classes[path] for path in paths]
        if paths and count_classes(held.labels) and not arguments.classes:
            note("these pictures join no class; --classes takes a folder with a sub-folder for each class")
        if paths and isinstance(held, ImageMemory):
            held.network.check_count((len(held) + len(paths)) * held.contents.pictures.tiles_each)
            held.add(read_all(reader, paths, held.size, held.levels), names, labels)
        elif paths and isinstance(held, Recognizer):
            held.add((reader.image(path, held.frame_size, 256) for path in progress(paths, "reading")), names, labels)
    return 0


def _not_held(held: ImageMemory | Recognizer, paths: list[Path], reader: Reader) -> list[Path]:
    """Leaves out each picture that is stored already under its file's name, so that a folder can be added again."""
    size, levels = (held.size, held.levels) if isinstance(held, ImageMemory) else (held.frame_size, 256)
    namesakes: dict[str, list[int]] = {}
    for index, name in enumerate(held.names):
        namesakes.setdefault(Path(name).name, []).append(index)

    def is_held(path: Path) -> bool:
        if path.name not in namesakes:
            return False
        image = reader.image(path, size, levels)
        return any(held.is_copy(image, index) for index in namesakes[path.name])

    new = [path for path in progress(paths, "comparing") if not is_held(path)]
    if skipped := len(paths) - len(new):
        note(f"skipping {skipped:,} of {len(paths):,} pictures, as stored already with the same name and contents")
    return new
