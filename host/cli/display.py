"""What reaches the terminal: lines of text, and the progress of long jobs."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ..model.progress import Advance
from ..names import printable

_PATIENCE = 0.7


def write_lines(stream: TextIO, *lines: str) -> None:
    """Each stays one line of text in the stream's encoding, whatever names it holds.

    A reader that has left, as `head` does, is no reason to leave the work half done.
    """
    encoding = stream.encoding or "utf-8"
    text = "\n".join(map(printable, lines)).encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())  # or Python complains again at exit


@contextmanager
def progress_display(label: str, unit: str) -> Iterator[Advance]:
    """Nothing for a short job. Otherwise a running count on a terminal, and a single line in a log."""
    done, finished = 0, threading.Event()

    def advance(amount: int) -> None:
        nonlocal done
        done += amount

    def show() -> None:
        if finished.wait(_PATIENCE):
            return
        if not sys.stderr.isatty():
            write_lines(sys.stderr, f"{label} ...")
            return
        from tqdm import tqdm

        layout = "{desc} [{elapsed}]" + (" {n_fmt} {unit}" if unit else "")
        with tqdm(desc=printable(label), unit=unit, unit_scale=True, bar_format=layout, leave=False) as bar:
            while not finished.wait(0.2):
                bar.n = done
                bar.refresh()

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield advance
    finally:
        finished.set()
        thread.join()
