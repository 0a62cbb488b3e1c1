"""The names of stored images."""

import itertools
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from ..model.arrays import Mask
from ..model.errors import GraymemError, check_range


def new_names(names: Sequence[str] | None, count: int, taken: Sequence[str]) -> tuple[str, ...]:
    """Names for `count` images that join those `taken`: the ones given, or else numbers."""
    used = set(taken)
    if names is None:
        free = (name for name in map(str, itertools.count(len(taken))) if name not in used)
        return tuple(itertools.islice(free, count))
    names = names if isinstance(names, str) else list(names)
    if isinstance(names, str) or len(names) != count or not all(isinstance(name, str) for name in names):
        raise GraymemError(f"give a list of names, with one string for each of the {count:,} images")
    for name in names:
        if name in used:
            raise GraymemError(f"two images would be called {name!r}; give each a name of its own")
        used.add(name)
    return tuple(map(str, names))


def kept_after_removing(images: str | int | Iterable[str | int], names: Sequence[str]) -> Mask:
    places = {name: index for index, name in enumerate(names)}
    keep = np.ones(len(names), bool)
    for image in [images] if isinstance(images, str | int | Integral) else images:
        if not isinstance(image, str):
            check_range("an index", image, 0, len(names) - 1)
        elif image not in places:
            raise GraymemError(f"no stored image is called {image!r}; 'graymem info' lists the names")
        keep[places[image] if isinstance(image, str) else int(image)] = False
    if not keep.any():
        raise GraymemError("that would remove every image; make a new file instead")
    return keep


def printable(text: str) -> str:
    """File names may hold escapes, newlines, or bytes that are no text. Those are spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
