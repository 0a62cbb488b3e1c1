"""Loading a bitstream with the board's usual programmer."""

import os
import shutil
import subprocess
from pathlib import Path

from ..model.errors import GraymemError
from .catalog import Board


def programmer(board: Board) -> list[str]:
    """As in amaranth-boards, `ICEPROG` or `OPENFPGALOADER` may name the program."""
    name, *options = board.programmer
    if (path := shutil.which(os.environ.get(name.upper()) or name)) is None:
        raise GraymemError(
            f"programming {board.name} needs {name}, which is not installed; get it from {board.programmer_source}"
        )
    return [path, *options]


def program(board: Board, bitstream: Path) -> None:
    done = subprocess.run(
        [*programmer(board), str(bitstream.resolve())], capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        said = " ".join((done.stdout + done.stderr).strip().splitlines()[-3:])
        raise GraymemError(
            f"{board.programmer[0]} failed ({said}); is the board plugged in, and may you use its USB device?"
        )
