"""Saying what a long job is doing. Silent unless a program asks, as the command line does."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], object]
Display = Callable[[str, str], AbstractContextManager[Advance]]

_display: ContextVar[Display] = ContextVar("display", default=lambda label, unit: nullcontext(lambda amount: None))


def activity(label: str, unit: str = "") -> AbstractContextManager[Advance]:
    """Wraps a long job, and gives the function with which it counts the `unit`s done."""
    return _display.get()(label, unit)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
