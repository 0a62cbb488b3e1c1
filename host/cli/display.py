"""Showing long jobs on standard error."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..model.progress import Advance

_PATIENCE = 0.7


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
            print(f"{label} ...", file=sys.stderr, flush=True)
            return
        from tqdm import tqdm

        layout = "{desc} [{elapsed}]" + (" {n_fmt} {unit}" if unit else "")
        with tqdm(desc=label, unit=unit, unit_scale=True, bar_format=layout, leave=False) as bar:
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
