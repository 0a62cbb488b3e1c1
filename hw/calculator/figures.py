"""The model's figures and rules (`model/evidence/rules.py`), as conditions that need no division or root."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from operator import and_, or_

from ...model.evidence.rules import Bar, Rule
from .program import Program
from .terms import ALWAYS, NEVER, Condition, Term, larger, smaller

# A figure is never worked out. It only says whether it reaches a given bar, which is above zero.
Figure = Callable[[int], Condition]


def count(value: Term) -> Figure:
    return lambda bar: value >= bar


def percent(part: Term, whole: Term) -> Figure:
    return lambda bar: _reaches(part, 100, larger(whole, 1), bar)


def root_percent(part: Term, whole: Term) -> Figure:
    """It divides after all, as the products would be wider than any other number."""
    return lambda bar: part >= (larger(whole, 1) * bar**2 + 9_999) // 10_000


def sigmas(excess: Term, variance: Term) -> Figure:
    def reaches(bar: int) -> Condition:
        enough = math.isqrt(bar**2 * max(1, variance.high) // 100) + 1  # more would only widen the square
        clamped = smaller(larger(excess, 0), enough)
        return _reaches(clamped * clamped, 100, larger(variance, 1), bar**2)

    return reaches


def short_of_100(figure: Figure) -> Figure:
    """100 less the figure."""
    return lambda bar: ~figure(101 - bar)


def meets(bars: Iterable[Bar], figures: Mapping[str, Figure]) -> Condition:
    floors = [figures[bar.figure](int(bar.least)) for bar in bars if bar.least > -math.inf]
    ceilings = [~figures[bar.figure](int(bar.most) + 1) for bar in bars if bar.most < math.inf]
    return reduce(and_, ceilings + floors, ALWAYS)


def holds(rules: Iterable[Rule], figures: Mapping[str, Figure]) -> Condition:
    return reduce(and_, (reduce(or_, (meets(way, figures) for way in rule.ways), NEVER) for rule in rules), ALWAYS)


def bars_on(name: str, ways: Iterable[Sequence[Bar]]) -> list[int]:
    """The values that a figure is asked whether it reaches."""
    limits = {limit for way in ways for bar in way if bar.figure == name for limit in (bar.least, bar.most + 1)}
    return sorted(int(limit) for limit in limits if math.isfinite(limit))


class Extreme:
    """The least, or the `largest`, of all the figures that the program offers it. It keeps a flag for each bar."""

    def __init__(self, program: Program, bars: Iterable[int], *, largest: bool = False) -> None:
        self._program, self._largest = program, largest
        self._changed = {bar: program.variable(-1, 0, -1) for bar in bars}

    def offer(self, figure: Figure) -> None:
        for bar, changed in self._changed.items():
            with self._program.when(figure(bar) if self._largest else ~figure(bar)):
                self._program.set(changed, 0)

    def __call__(self, bar: int) -> Condition:
        return self._changed[bar] >= 0 if self._largest else self._changed[bar] < 0


def _reaches(part: Term, scale: int, whole: Term, bar: int) -> Condition:
    common = math.gcd(scale, bar)
    return part * (scale // common) >= whole * (bar // common)
