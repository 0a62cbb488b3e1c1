"""Planting a bug, to show that a check can fail."""

import inspect
import types


def with_bug(module, right, wrong):
    """A copy of `module` with one piece of its source replaced."""
    source = inspect.getsource(module)
    assert source.count(right) == 1
    copy = types.ModuleType(module.__name__)
    copy.__package__ = module.__package__
    exec(source.replace(right, wrong), copy.__dict__)
    return copy
