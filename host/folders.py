"""Which pictures a folder gives, and what they are called."""

from collections.abc import Iterable
from pathlib import Path

from .images import READABLE
from .model.errors import GraymemError
from .output import PathLike


def find_images(paths: Iterable[PathLike]) -> list[Path]:
    """The files named, and the pictures directly inside the folders named, by name."""
    found = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        pictures = [entry for entry in _visible(path) if entry.suffix.lower() in READABLE and not entry.is_dir()]
        if not pictures:
            raise GraymemError(f"there are no pictures directly inside {path}")
        found += pictures
    return found


def sub_folders(folder: Path) -> list[Path]:
    return [entry for entry in _visible(folder) if entry.is_dir()]


def names_for(paths: list[Path], taken: Iterable[str] = ()) -> list[str]:
    """Each file's name, or its whole path where two files have one name or it is `taken`."""
    places = {name: {Path()} for name in taken}
    for path in paths:
        places.setdefault(path.name, set()).add(path)
    return [path.name if len(places[path.name]) == 1 else str(path) for path in paths]


def _visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
