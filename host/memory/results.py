"""What a recall gives."""

from dataclasses import dataclass, field

import numpy as np

from ..model import tiles
from ..model.arrays import Array, Levels
from ..model.recall import Outcome
from ..model.verdict import Evidence, Judgement
from .contents import Pictures


@dataclass(frozen=True, eq=False)
class Recalled:
    """`image` is where the network ended, whatever the verdict; `index` and `name` are None unless it is "match".

    `candidate` is the stored image that it settled on, believed or not, and `lead` the gateware's evidence for it.
    `smoothed` says that this is the second try. `trajectory` is (steps + 1, planes, height, width). A picture that
    is stored in tiles has a result for each in `tiles`.
    """

    image: Levels = field(repr=False)
    index: int | None
    name: str | None
    verdict: str
    reason: str
    steps: int
    candidate: int | None = None
    evidence: Evidence | None = None
    lead: int = 0
    smoothed: bool = False
    cycles: int | None = None
    trajectory: Array | None = field(default=None, repr=False)
    tiles: tuple["Recalled", ...] = field(default=(), repr=False)


def recalled(pictures: Pictures, outcome: Outcome, judgement: Judgement) -> Recalled:
    shape = pictures.images.shape[1:]
    index = outcome.candidate if judgement.verdict == "match" else None
    path = outcome.trajectory
    return Recalled(
        image=outcome.pixels.reshape(shape),
        index=index,
        name=None if index is None else pictures.label(index),
        verdict=judgement.verdict,
        reason=judgement.reason,
        steps=outcome.steps,
        candidate=outcome.candidate,
        evidence=judgement.evidence,
        lead=outcome.lead,
        cycles=outcome.cycles,
        trajectory=None if path is None else path.reshape(*path.shape[:2], *shape),
    )


def reassembled(pictures: Pictures, parts: list[Recalled]) -> Recalled:
    """A picture matches only if every tile does, and together they are one stored picture."""
    image = tiles.join(np.array([part.image for part in parts]), pictures.grid)[0]
    same = np.flatnonzero((pictures.whole == image).all(axis=(1, 2)))
    candidate = int(same[0]) if len(same) else None
    lost = sum(part.verdict != "match" for part in parts)
    if lost:
        verdict = "unsettled" if any(part.verdict == "unsettled" for part in parts) else "unknown"
        reason = f"{lost} of {len(parts)} tiles had no match"
    elif candidate is None:
        verdict, reason = "unknown", "every tile matched, but together they are no stored picture"
    else:
        verdict, reason = "match", "every tile matched"
    index = candidate if verdict == "match" else None
    steps, trajectory = max(part.steps for part in parts), None
    if paths := [part.trajectory for part in parts if part.trajectory is not None]:
        padded = np.array([path[np.minimum(np.arange(steps + 1), len(path) - 1)] for path in paths])
        joined = tiles.join(np.moveaxis(padded, 0, 2).reshape(-1, *padded.shape[3:]), pictures.grid)
        trajectory = joined.reshape(steps + 1, -1, *image.shape)
    return Recalled(
        image=image,
        index=index,
        name=None if index is None else pictures.names[index],
        verdict=verdict,
        reason=reason,
        steps=steps,
        candidate=candidate,
        smoothed=any(part.smoothed for part in parts),
        cycles=None if parts[0].cycles is None else sum(part.cycles or 0 for part in parts),
        trajectory=trajectory,
        tiles=tuple(parts),
    )
