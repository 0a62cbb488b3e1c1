"""The container of every graymem file: a ZIP archive of `header.json` and plain arrays (docs/files.md)."""

import hashlib
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..model.arrays import Array
from ..model.errors import GraymemError
from ..model.progress import activity
from .output import PathLike, locked, replacing

VERSION = 2
MAX_BYTES = 2**31
_PIECE = 2**22  # bytes compressed at a time
_HEADER, _DIGEST = "header.json", "sha256"
_COMMAND_FOR = {"memory": "graymem recall", "index": "graymem find"}


def write_archive(path: PathLike, kind: str, fields: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Write a file of `kind` atomically, under its lock. The same contents always give the same bytes."""
    little = {name: np.asarray(array, array.dtype.newbyteorder("<"), order="C") for name, array in arrays.items()}
    layout = {name: {"dtype": array.dtype.str, "shape": array.shape} for name, array in little.items()}
    header = {"graymem": kind, "version": VERSION, "fields": fields, "arrays": layout}
    members: dict[str, bytes | memoryview] = {_HEADER: json.dumps(header, indent=1).encode()}
    members |= {name: array.reshape(-1).view(np.uint8).data for name, array in little.items()}
    members[_DIGEST] = _digest(members)
    with (
        locked(path),
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        activity(f"writing {path}", "bytes", sum(map(len, members.values()))) as advance,
    ):
        for name, content in members.items():
            with archive.open(name, "w") as member:
                for start in range(0, len(content), _PIECE):
                    advance(member.write(content[start : start + _PIECE]))


@contextmanager
def read_archive(path: PathLike, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
    """Give a file's fields and arrays. Inside the block, a field that makes no sense is reported as damage."""
    with _opened(path) as (archive, header):
        if header["graymem"] != kind:
            found = header["graymem"]
            raise GraymemError(f"{path} is a graymem {found} file, for '{_COMMAND_FOR[found]}'")
        members = {name: _member(archive, name) for name in [_HEADER, *header["arrays"]]}
        if _digest(members) != _member(archive, _DIGEST):
            raise ValueError("wrong checksum")
        yield header["fields"], {name: _array(members[name], **form) for name, form in header["arrays"].items()}


def archive_kind(path: PathLike) -> str:
    """`memory` or `index`."""
    with _opened(path) as (_, header):
        return str(header["graymem"])


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115 - failing to open is not damage
    except OSError as error:
        raise GraymemError(f"cannot read {path}: {error.strerror}") from error
    with file:
        # The first member's name follows ZIP's 30-byte entry header, and survives truncation.
        if not file.read(64)[30:].startswith(_HEADER.encode()):
            raise GraymemError(f"{path} is not a graymem file; 'graymem store' and 'graymem index' make them")
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise GraymemError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes")
                header = json.loads(_member(archive, _HEADER))
                if header["version"] > VERSION:
                    raise GraymemError(
                        f"{path} is in format {header['version']}, from a newer graymem; "
                        f"this one reads up to format {VERSION}, so upgrade it"
                    )
                yield archive, header
        except (
            zipfile.BadZipFile, zlib.error, OSError, EOFError, LookupError, TypeError, ValueError, RuntimeError
        ) as error:  # fmt: skip
            raise GraymemError(f"{path} is truncated or damaged ({error}); restore it or make it again") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _digest(members: Mapping[str, bytes | memoryview]) -> bytes:
    digest = hashlib.sha256()
    for content in members.values():
        digest.update(content)
    return digest.hexdigest().encode()


def _array(content: bytes, dtype: str, shape: list[int]) -> Array:
    if np.dtype(dtype).kind not in "biu" or math.prod(shape) * np.dtype(dtype).itemsize != len(content):
        raise ValueError("an array does not fit its header")
    return np.frombuffer(content, dtype).reshape(shape)
