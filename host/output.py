"""Writing files so that nothing is lost: whole or not at all, and never over something by accident."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .model.errors import GraymemError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete."""
    target = Path(path).resolve()
    draft = target.with_name(f".graymem-{secrets.token_hex(6)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("x+b") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GraymemError(f"cannot write {path}: {error.strerror or error}") from error


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = (), *, force: bool = False) -> None:
    """Refuse, before any work is done, to write over an input, or over any other file unless forced."""
    taken = {_identity(path) for path in inputs if path.exists()}
    seen = set()
    for path in outputs:
        if (place := path.resolve()) in seen:
            raise GraymemError(f"two results would both be written to {path}; give the inputs distinct names")
        seen.add(place)
        if not path.exists():
            continue
        if not path.is_file():
            raise GraymemError(f"{path} is not a plain file; name a file to write")
        if _identity(path) in taken:
            raise GraymemError(f"{path} is also an input; choose another output")
        if not force:
            raise GraymemError(f"{path} exists already; choose another output, or replace it with --force")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
