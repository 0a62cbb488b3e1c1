"""A code's ones as one long integer, in which an AND and a count of bits compare every hypercolumn at once."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Levels
from .coding import blank_orientations, symbol_ones
from .config import Encoding


class Pattern(NamedTuple):
    """Each hypercolumn has a lane of bits, one for each orientation. `places` has the lanes with an edge."""

    ones: int
    winners: int
    places: int


class Lanes:
    def __init__(self, encoding: Encoding) -> None:
        count, orientations = encoding.hypercolumns, encoding.orientations
        self._width = width = max(8, orientations)
        self._kind = np.dtype(f"<u{width // 8}")
        self._row = encoding.columns * width
        rows, columns = np.divmod(np.arange(count), encoding.columns)
        lane, lowest = (1 << width) - 1, self._integer(np.ones(count))
        self._highest, self._rest = lowest << width - 1, lowest * (lane >> 1)
        self._not_last = self._integer((columns < encoding.columns - 1) * lane)
        self.orientations = [lowest << orientation for orientation in range(orientations)]
        self._upright, self._level = (
            sum(self.orientations[first :: orientations // 2]) for first in (0, orientations // 4)
        )
        inner = [
            np.minimum(at, side - 1 - at) >= side // 7
            for at, side in ((rows, encoding.rows), (columns, encoding.columns))
        ]
        self.centre = self._integer((inner[0] & inner[1]) * lane)

        # Two blank hypercolumns agree by construction, so a symbol that may stand for one counts as no symbol.
        symbols = np.arange(encoding.symbols)
        telling = (symbols >= orientations) & (symbols % orientations != blank_orientations(encoding)[:, None])
        values = [symbol_ones(encoding) @ (1 << np.arange(orientations)), 1 << symbols % orientations, lane]
        self._table = np.stack([(telling * value).ravel() for value in values]).astype(self._kind)
        self._starts = np.arange(count) * len(symbols)

    def pattern(self, code: Levels) -> Pattern:
        ones, winners, places = self._table.take(self._starts + code, axis=1)
        return Pattern(
            int.from_bytes(ones, "little"), int.from_bytes(winners, "little"), int.from_bytes(places, "little")
        )

    def spread(self, bits: int) -> int:
        """Whole lanes, wherever one has a bit."""
        tops = ((bits & self._rest) + self._rest | bits) & self._highest
        return tops - (tops >> self._width - 1) | tops

    def count(self, places: int) -> int:
        return places.bit_count() // self._width

    def runs(self, pattern: Pattern) -> tuple[int, int]:
        """The winners that the hypercolumn below repeats, and those that the one to the right does."""
        winners = pattern.winners
        return winners & winners >> self._row, winners & winners >> self._width & self._not_last

    def straight(self, pattern: Pattern) -> int:
        """The places on upright and level lines, such as borders, bars and the rim of a cover make."""
        down, across = self.runs(pattern)
        down, across = down & self._upright, across & self._level
        return self.spread(down | down << self._row | across | across << self._width)

    def _integer(self, lanes: Array) -> int:
        return int.from_bytes(lanes.astype(self._kind), "little")


lanes_of = lru_cache(4)(Lanes)
