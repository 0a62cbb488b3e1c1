"""What reaches the terminal: lines of text, and the progress of long jobs."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from ..files.names import printable
from ..model.progress import Advance

_LEAST_SHARE = 0.02  # of a job, before its pace means anything

# In seconds.
_PATIENCE, _REFRESH = 0.7, 0.2
_FIRST_LOG_GAP, _LONGEST_LOG_GAP = 4.0, 60.0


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


@dataclass
class Tally:
    """How far a job has come. `spent` is the seconds that it took to get there."""

    unit: str
    total: int | None
    done: int = 0
    spent: float = 0.0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: int) -> None:
        if amount:
            self.done, self.spent = self.done + amount, time.monotonic() - self.started

    def describe(self, now: float) -> str:
        """The pace is taken at the last advance, so that the estimate counts down between two of them."""
        elapsed = now - self.started
        count = f"{self.done:,}" + (f" of {self.total:,}" if self.total else "")
        text = f"{count} {self.unit}".rstrip() + " in " if self.total or self.unit else ""
        text += _duration(elapsed)
        if not self.total or self.done < _LEAST_SHARE * self.total:
            return text
        left = self.spent * self.total / self.done - elapsed
        return f"{text}, about {_duration(left)} left" if left > 0 else text


@contextmanager
def progress_display(label: str, unit: str, total: int | None) -> Iterator[Advance]:
    """Nothing for a short job. Otherwise a bar on a terminal, and a line now and then in a log."""
    tally, finished = Tally(unit, total), threading.Event()

    def show() -> None:
        if not finished.wait(_PATIENCE):
            (_draw_bar if sys.stderr.isatty() else _log_lines)(label, tally, finished)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield tally.advance
    finally:
        finished.set()
        thread.join()


def _draw_bar(label: str, tally: Tally, finished: threading.Event) -> None:
    from tqdm import tqdm

    layout = "{desc} |{bar}| {unit}" if tally.total else "{desc}: {unit}"
    with tqdm(desc=printable(label), total=tally.total, unit="", bar_format=layout, leave=False) as bar:
        while not finished.is_set():
            bar.n, bar.unit = tally.done, tally.describe(time.monotonic())
            bar.refresh()
            finished.wait(_REFRESH)


def _log_lines(label: str, tally: Tally, finished: threading.Event) -> None:
    write_lines(sys.stderr, f"{label} ...")
    gap = _FIRST_LOG_GAP
    while not finished.wait(gap):
        write_lines(sys.stderr, f"{label}: {tally.describe(time.monotonic())}")
        gap = min(2 * gap, _LONGEST_LOG_GAP)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
