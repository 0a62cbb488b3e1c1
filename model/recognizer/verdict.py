"""Whether a candidate is the image in the frame, from counts of ones alone (docs/recognizer.md).

A score cannot say: half a frame scores as low as a stranger does, and two unrelated pictures in one frame or form
score high. So the codes are compared only where both have an edge, away from the straight lines that they share, and
then where the candidate differs from each rival.
"""

from collections.abc import Sequence

from ..arrays import Levels
from ..evidence.rules import CLEAR, Bar, Finding, Rule, percent, sigmas
from .config import Encoding
from .lanes import Lanes, lanes_of

VERIFIED = 4  # candidates that are tried, and that are each other's rivals

SUPPORT = (
    Rule("too few edges agree to tell it from chance", [[Bar("excess", 10)]]),
    Rule("too small a share of the edges agrees", [[Bar("agreement", 35)]]),
    Rule("the edges agree mostly along straight lines or at the rim", [[Bar("off_lines", 54), Bar("centre", 28)]]),
)
RULES = (
    *SUPPORT,
    Rule(
        "so clean and simple a shape must agree more closely",
        [
            [Bar("repeats", most=24), Bar("centre", 53)],
            [Bar("off_own_lines", 94)],
            [Bar("off_own_lines", 76), Bar("common", most=65)],  # much of the frame is cut off
            [Bar("repeats", most=38), Bar("firm_lead", 60)],
            [Bar("firm_lead", 100, CLEAR - 1)],
        ],
    ),
    Rule(
        "another stored image fits about as well", [[Bar("lead", 17)], [Bar("firm_lead", 45), Bar("off_own_lines", 85)]]
    ),
    Rule("the frame differs from this image far more than another stored image does", [[Bar("distance", most=700)]]),
    Rule("the frame lacks the edges that set this image apart from another", [[Bar("own_agreement", 88)]]),
)
# A search gives a stranger hundreds of chances, and lets overlapping views fit one frame, each in its own pose.
AFTER_SEARCH = (
    Rule("too small a share of the edges agrees, after a search", [[Bar("agreement", 60)]]),
    Rule("another stored image, moved, fits about as well", [[Bar("lead_over_moved", 5)]]),
)


def compare(code: Levels, leader: int, rivals: Sequence[int], stored: Levels, encoding: Encoding) -> Finding:
    """`leader` and `rivals` are places among the `stored` codes."""
    lanes, codes = lanes_of(encoding), stored.take([leader, leader, *rivals], axis=0)
    codes[0] = code
    (ours, theirs, *others), winners = lanes.integers(codes)
    our_lines, their_lines = map(lanes.straight, winners)
    both, shared, unshared = lanes.spread(ours) & lanes.spread(theirs), ours & theirs, ours & ~theirs

    def kept(where: int) -> tuple[int, int]:
        """The candidate's ones that the frame has, and all of them, which count one more so that a few prove little."""
        return (shared & where).bit_count(), (theirs & where).bit_count() + 1

    def repeats(edges: int) -> int:
        down, across = lanes.runs(edges)
        return int(percent(down.bit_count() + across.bit_count(), edges.bit_count()))

    clear = both & ~our_lines
    (clear_shared, clear_ones), distance = kept(clear), lanes.count(lanes.spread(ours ^ theirs))
    leads, firm_leads, agreements, distances = [CLEAR], [CLEAR], [CLEAR], [0]
    for rival in others:
        own = theirs & ~rival
        wins, losses = (ours & own).bit_count(), unshared & rival
        own_shared, own_ones = kept(clear & lanes.spread(own))
        leads.append(_lead(wins, losses.bit_count()))
        firm_leads.append(_lead(wins, (losses & both).bit_count()))
        agreements.append(percent(own_shared * clear_ones, own_ones * clear_shared))
        distances.append(percent(distance, lanes.count(lanes.spread(theirs ^ rival))))
    figures = _beyond_chance(ours & both, theirs & both, lanes.count(both), lanes, encoding.ones) | {
        "off_lines": percent(*kept(both & ~(our_lines & their_lines))),
        "off_own_lines": percent(clear_shared, clear_ones),
        "centre": percent(*kept(both & lanes.centre)),
        "common": percent(lanes.count(both), winners[1].bit_count()),
        "repeats": min(map(repeats, winners)),
        "lead": min(leads),
        "firm_lead": min(firm_leads),
        "own_agreement": min(agreements),
        "distance": min(CLEAR, max(distances)),
    }
    return Finding(leader, [None, *rivals][leads.index(figures["lead"])], figures)


def _beyond_chance(ours: int, theirs: int, places: int, lanes: Lanes, ones: int) -> dict[str, int]:
    """Against the score that two codes would get with their edges shuffled. `agreement` is Cohen's kappa."""
    chance = sum([(ours & bit).bit_count() * (theirs & bit).bit_count() for bit in lanes.orientations])
    excess = (ours & theirs).bit_count() * places - chance
    room = (ours.bit_count() + theirs.bit_count()) * places // 2 - chance
    return {"excess": sigmas(excess, ones * places**2), "agreement": percent(excess, room) if room > 0 else 0}


def _lead(wins: int, losses: int) -> int:
    return sigmas(wins - losses, wins + losses)
