"""A code's ones as one long integer, in which an AND and a count of bits compare every hypercolumn at once."""

from functools import lru_cache

import numpy as np

from ..arrays import Array, Levels
from .coding import blank_orientations, symbol_ones
from .config import Encoding


def rim(side: int) -> int:
    """The hypercolumns at each end of a row or a column that are not part of the centre."""
    return side // 7


class Lanes:
    """Each hypercolumn has a lane of bits, one for each orientation. A set of *places* has whole lanes."""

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
            np.minimum(at, side - 1 - at) >= rim(side)
            for at, side in ((rows, encoding.rows), (columns, encoding.columns))
        ]
        self.centre = self._integer((inner[0] & inner[1]) * lane)

        # Two blank hypercolumns agree by construction, so a symbol that may stand for one counts as no symbol.
        symbols = np.arange(encoding.symbols)
        telling = (symbols >= orientations) & (symbols % orientations != blank_orientations(encoding)[:, None])
        values = symbol_ones(encoding) @ (1 << np.arange(orientations)), 1 << symbols % orientations
        self._ones, self._winners = ((telling * value).ravel().astype(self._kind) for value in values)
        self._starts = np.arange(count) * len(symbols)

    def integers(self, codes: Levels) -> tuple[list[int], list[int]]:
        """Each code's ones, and for the first two also the winning orientations alone."""
        places = self._starts + codes
        ones, winners = self._ones.take(places), self._winners.take(places[:2])
        return [int.from_bytes(row, "little") for row in ones], [int.from_bytes(row, "little") for row in winners]

    def spread(self, bits: int) -> int:
        """Whole lanes, wherever one has a bit."""
        tops = ((bits & self._rest) + self._rest | bits) & self._highest
        return tops - (tops >> self._width - 1) | tops

    def count(self, places: int) -> int:
        return places.bit_count() // self._width

    def runs(self, winners: int) -> tuple[int, int]:
        """The winners that the hypercolumn below repeats, and those that the one to the right does."""
        return winners & winners >> self._row, winners & winners >> self._width & self._not_last

    def straight(self, winners: int) -> int:
        """The places on upright and level lines, such as borders, bars and the rim of a cover make."""
        down, across = self.runs(winners)
        down, across = down & self._upright, across & self._level
        return self.spread(down | down << self._row | across | across << self._width)

    def _integer(self, lanes: Array) -> int:
        return int.from_bytes(lanes.astype(self._kind), "little")


lanes_of = lru_cache(4)(Lanes)
