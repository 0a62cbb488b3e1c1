"""Whether the best candidate is the image in the frame.

A score alone cannot say: half a frame scores as low as a stranger does, and two unrelated pictures of a
horizon score high. So the two codes are compared only where both have an edge, and against the score that
they would get with their edges shuffled. That is Cohen's kappa. It does not depend on what else is stored.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Levels
from .coding import blank_orientations, symbol_ones, symbol_overlaps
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
    terms, places, rows, each = _tables(encoding)
    sums = each.dot(terms.take(rows.take(places + probe) + stored, axis=0))
    shared, ones, edges = sums[:3].tolist()
    chance = float(sums[3::2].dot(sums[4::2])) / max(1.0, edges)
    excess, room = shared - chance, ones / 2 - chance
    agreement = excess / room if room > 0 else 0.0
    if excess < EXCESS * math.sqrt(encoding.ones):
        return Verdict("unknown", "too few edges agree to tell it from chance", agreement)
    if agreement < needed:
        return Verdict("unknown", f"the edges agree by {agreement:.0%}, and a match needs {needed:.0%}", agreement)
    return Verdict("match", f"the edges agree by {agreement:.0%}", agreement)


@lru_cache(4)
def _tables(encoding: Encoding) -> tuple[Array, Array, Array, Array]:
    """What each pair of symbols adds if both are edges: the ones shared, the ones in all, 1, and their bits in turn.

    `rows` has, at each hypercolumn's place, where each of its symbols starts among the pairs. Two blank
    hypercolumns agree by construction, so a symbol that may stand for one counts as no symbol.
    """
    symbols = np.arange(encoding.symbols)
    ours, theirs = np.broadcast_arrays(symbol_ones(encoding)[:, None], symbol_ones(encoding))
    counts = [symbol_overlaps(encoding), ours.sum(axis=2) + theirs.sum(axis=2), np.ones(ours.shape[:2])]
    terms = np.dstack([*counts, np.stack([ours, theirs], axis=3).reshape(*ours.shape[:2], -1)])
    terms[0] = terms[:, 0] = 0
    telling = symbols % encoding.orientations != blank_orientations(encoding)[:, None]
    places = np.arange(encoding.hypercolumns) * len(symbols)
    return terms.reshape(len(symbols) ** 2, -1), places, symbols * telling * len(symbols), np.ones(len(places))
