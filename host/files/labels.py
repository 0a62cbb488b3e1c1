"""The classes of stored images."""

from collections.abc import Iterable
from numbers import Integral

from ..model.errors import GraymemError

Label = str | int | None
Labels = Iterable[Label] | None


def as_labels(labels: Labels, count: int) -> tuple[Label, ...]:
    """A class for each of `count` images, in types that a file keeps. None stands for no class."""
    if labels is None:
        return (None,) * count
    given = list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else []
    if len(given) != count or not all(isinstance(label, str | Integral | None) for label in given):
        raise GraymemError(f"give a list of labels, with a string or a whole number for each of the {count:,} images")
    return tuple(None if label is None else str(label) if isinstance(label, str) else int(label) for label in given)


def count_classes(labels: Iterable[Label]) -> int:
    return len(set(labels) - {None})
