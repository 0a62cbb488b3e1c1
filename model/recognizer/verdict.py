"""Whether the best candidate is the image in the frame.

A score alone cannot say: half a frame scores as low as a stranger does, and two unrelated pictures of a
horizon score high. So the two codes are compared only where both have an edge, and against the score that
they would get with their edges shuffled. That is Cohen's kappa. It does not depend on what else is stored.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Levels
from .coding import blank_orientations, symbol_overlaps
from .config import Encoding

VERIFIED = 4  # candidates that are tried
AGREEMENT = 0.42
AGREEMENT_AFTER_SEARCH = 0.6  # a search gives a stranger hundreds of chances
EXCESS = 1.5  # times the root of a code's ones, which the spread of a chance score follows


class Verdict(NamedTuple):
    verdict: str
    reason: str
    agreement: float


def judge(probe: Levels, stored: Levels, encoding: Encoding, needed: float = AGREEMENT) -> Verdict:
    overlaps, sizes, has_ones, places, rows = _tables(encoding)
    pairs = np.bincount(rows.take(places + probe) + stored, minlength=overlaps.size).reshape(overlaps.shape)
    both = pairs[1:, 1:].astype(float)
    in_probe, in_stored = both.dot(has_ones), has_ones.dot(both)
    chance = float(in_probe.dot(overlaps[1:, 1:]).dot(in_stored)) / max(1.0, float(in_probe.dot(has_ones)))
    excess = float(np.vdot(pairs, overlaps)) - chance
    room = float((in_probe + in_stored).dot(sizes)) / 2 - chance
    agreement = excess / room if room > 0 else 0.0
    if excess < EXCESS * math.sqrt(encoding.ones):
        return Verdict("unknown", "too few edges agree to tell it from chance", agreement)
    if agreement < needed:
        return Verdict("unknown", f"the edges agree by {agreement:.0%}, and a match needs {needed:.0%}", agreement)
    return Verdict("match", f"the edges agree by {agreement:.0%}", agreement)


@cache
def _tables(encoding: Encoding) -> tuple[Array, Array, Array, Array, Array]:
    """`rows` has, at each hypercolumn's place, where each of its symbols starts in a table of pairs.

    Two blank hypercolumns agree by construction, so a symbol that may stand for one counts as no symbol.
    """
    overlaps, symbols = symbol_overlaps(encoding).astype(float), np.arange(encoding.symbols)
    telling = symbols % encoding.orientations != blank_orientations(encoding)[:, None]
    places = np.arange(encoding.hypercolumns) * len(symbols)
    return overlaps, overlaps.diagonal()[1:], np.ones(len(symbols) - 1), places, symbols * telling * len(symbols)
