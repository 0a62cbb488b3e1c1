"""Timing and printing, for every benchmark."""

import time

from graymem.cli.common import table_text


def timed(job, budget=1.0):
    """The shortest of as many runs as fit `budget` seconds, and what the last one gave."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        result = job()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() > deadline:
            return best, result


def show(title, rows):
    print(f"\n## {title}\n\n{table_text(rows, layout='github')}", flush=True)
