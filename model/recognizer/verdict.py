"""Whether the best candidate is the image in the frame.

A score alone cannot say: half a frame scores as low as a stranger does, and two unrelated pictures of a horizon
score high. So the two codes are compared only where both have an edge, and against the score that they would
get by chance, with their edges shuffled. That is Cohen's kappa. It does not depend on what else is stored.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Levels
from .coding import blank_orientations, symbol_overlaps
from .config import Encoding

AGREEMENT = 0.45
AGREEMENT_AFTER_SEARCH = 0.6  # a search gives a stranger hundreds of chances
EXCESS = 1.5  # times the root of a code's ones, which the spread of a chance score follows


class Verdict(NamedTuple):
    verdict: str
    reason: str
    agreement: float


def judge(probe: Levels, stored: Levels, encoding: Encoding, needed: float = AGREEMENT) -> Verdict:
    overlaps, has_ones = _tables(encoding)
    # Two blank places agree by construction, so a symbol that may stand for one is no evidence.
    telling = probe & (encoding.orientations - 1) != blank_orientations(encoding)
    both = has_ones.take(np.minimum(probe, stored) * telling)
    in_probe = np.bincount(probe, both, len(overlaps))
    in_stored = np.bincount(stored, both, len(overlaps))
    chance = float(in_probe.dot(overlaps).dot(in_stored)) / max(1.0, float(in_probe.dot(has_ones)))
    excess = float(overlaps[probe, stored].dot(both)) - chance
    room = float((in_probe + in_stored).dot(overlaps.diagonal())) / 2 - chance
    agreement = excess / room if room > 0 else 0.0
    if excess < EXCESS * math.sqrt(encoding.ones):
        return Verdict("unknown", "too few edges agree to tell it from chance", agreement)
    if agreement < needed:
        return Verdict(
            "unknown", f"the edges agree by {agreement:.0%}, and a match needs {needed:.0%}", agreement
        )
    return Verdict("match", f"the edges agree by {agreement:.0%}", agreement)


@cache
def _tables(encoding: Encoding) -> tuple[Array, Array]:
    return symbol_overlaps(encoding).astype(float), np.sign(np.arange(encoding.symbols, dtype=float))
