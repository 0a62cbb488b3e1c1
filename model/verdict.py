"""Whether a probe bears out the image that recall settled on. Most strangers settle too, so settling is no evidence."""

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Levels, Mask
from .filters import box_sum, neighbourhood_sum
from .recall import Outcome

# The thresholds were set on `samples.TUNING`; docs/results.md has the error rates that they give elsewhere.
DETAIL_SCORE = 4.5  # standard deviations above what an unrelated picture scores
DETAIL_SHARE = 0.25  # of the image's own detail that the probe must show
RIVAL_SCORE = 2.0  # standard deviations by which the image must beat every other
BLOCK = 5
MIN_BLOCKS = 25


@dataclass(frozen=True)
class Evidence:
    """`equal` is the share of known pixels that equal the candidate's, and `detail` how far their fine structure
    agrees. `rival` is the stored image that comes nearest to explaining the probe, and `rival_score` by how much
    the candidate beats it. Both scores are in standard deviations.
    """

    equal: float
    detail: float
    rival: int | None
    rival_score: float | None


@dataclass(frozen=True)
class Judgement:
    verdict: str
    reason: str
    evidence: Evidence | None = None


def judge(outcome: Outcome, probe: Levels, known: Mask | None, images: Levels, levels: int) -> Judgement:
    """The verdict on one recall, whichever back end ran it."""
    if known is not None and not known.any():
        return Judgement("unknown", "no pixel of the probe is known")
    if not outcome.settled:
        return Judgement("unsettled", f"still changing after {outcome.steps} steps")
    if outcome.candidate is None:
        return Judgement("unknown", "it settled on no stored image")
    image = images[outcome.candidate]
    seen = np.ones(probe.shape, bool) if known is None else known
    agrees = (probe == image) & seen
    count, equal = int(np.count_nonzero(seen)), int(np.count_nonzero(agrees))

    detail, share = _detail(probe, image, seen)
    exact = equal == count
    trusted = seen if exact else seen & ~_blacked_out(probe)
    rival, rival_score, beaten = _strongest_rival(probe, outcome.candidate, images, trusted, agrees)
    evidence = Evidence(equal / count, detail, rival, rival_score)
    supported = (
        equal == probe.size
        or (detail > DETAIL_SCORE and share > DETAIL_SHARE)
        or _mostly_equal(probe, trusted, agrees, levels)
        or _only_noise_left(probe, image, trusted, levels)
    )
    if not supported:
        return Judgement("unknown", "the probe shows too little of the image that it settled on", evidence)
    if not beaten:
        return Judgement("unknown", "the probe fits another stored image about as well", evidence)
    reason = "the probe is an exact copy" if equal == probe.size else "the probe bears the image out"
    return Judgement("match", reason, evidence)


def _detail(probe: Levels, image: Levels, seen: Mask) -> tuple[float, float]:
    """Correlate what each picture has beyond its 3×3 means: unlike shading, strangers rarely share that.

    Gives the correlation in standard deviations, and the share of the image's detail that the probe holds.
    """
    layers = np.stack([seen.view(np.uint8), probe * seen, image * seen])
    sums = neighbourhood_sum(layers)
    ours, theirs = (layers[1:] * sums[0] - sums[1:] * seen).reshape(2, -1).astype(np.float64)
    shared, energy = float(ours @ theirs), float(theirs @ theirs)
    if shared <= 0:
        return 0.0, 0.0
    # Edges put most detail in a few pixels, where chance agreement is likelier than the pixel count suggests.
    products = ours * theirs
    spread = max(float(ours @ ours) * energy / np.count_nonzero(seen), float(products @ products) / 2)
    return shared / math.sqrt(spread), shared / energy


def _mostly_equal(probe: Levels, trusted: Mask, agrees: Mask, levels: int) -> bool:
    """Enough pixels are equal to rule out chance, and the others look like specks: black or white, and scattered."""
    differs = trusted & ~agrees
    odd = differs & (probe > 0) & (probe < levels - 1)
    stacked = [differs[1:] & differs[:-1], differs[:, 1:] & differs[:, :-1]]
    count, wrong, gray, *touching = (int(np.count_nonzero(mask)) for mask in (trusted, differs, odd, *stacked))
    equal = count - wrong
    if equal < max(0.4 * count, min(probe.size / 3, 32)) or gray > 0.05 * equal:
        return False
    by_chance = 2 * wrong * wrong / count
    return sum(touching) <= by_chance + 3 * math.sqrt(by_chance) + 0.1 * wrong + 1


def _only_noise_left(probe: Levels, image: Levels, trusted: Mask, levels: int) -> bool:
    """A smooth image has little detail to find. But noise errs up and down at random, and a stranger in patches."""
    rows, columns = (side // BLOCK for side in probe.shape)
    if rows * columns < MIN_BLOCKS:
        return False
    errors = probe.astype(np.int16) - image
    if 2 * np.count_nonzero(trusted & (np.abs(errors) <= levels // 4)) < np.count_nonzero(trusted):
        return False
    usable = trusted & (image > 0) & (image < levels - 1)  # clipping makes errors one-sided at either end
    signs = (np.sign(errors) * usable)[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
    sums, counts = (values.sum(axis=1).sum(axis=2).ravel() for values in (signs, np.abs(signs)))
    blocks = np.count_nonzero(counts > BLOCK)
    patchiness = float(np.sum(sums[counts > BLOCK] ** 2 / counts[counts > BLOCK]))  # χ², if it is noise
    return bool(blocks >= max(MIN_BLOCKS, rows * columns / 3) and patchiness < blocks + 3.5 * math.sqrt(2 * blocks))


def _blacked_out(probe: Levels) -> Mask:
    """Solid black squares too large for noise to make. They would speak for whichever image is darkest there."""
    side = max(3, min(*probe.shape, 32) // 3)
    black = (probe == 0).view(np.uint8)
    if min(probe.shape) < side or not (corners := box_sum(black, side) == side * side).any():
        return np.zeros(probe.shape, bool)
    return np.asarray(box_sum(np.pad(corners, side - 1), side))


def _strongest_rival(
    probe: Levels, candidate: int, images: Levels, trusted: Mask, agrees: Mask
) -> tuple[int | None, float | None, bool]:
    """A sign test against every other image: on how many pixels is the probe nearer the one than the other?

    Gives the rival, its score, and whether all rivals are beaten. A probe that equals the candidate on every
    trusted pixel has no noise to allow for, and then one pixel decides.
    """
    flat, target = images.reshape(len(images), -1), probe.ravel()
    distances = np.maximum(flat, target) - np.minimum(flat, target)
    own, mask = distances[candidate], np.packbits(trusted)
    wins, losses = (
        np.bitwise_count(np.packbits(nearer, axis=1) & mask).sum(axis=1, dtype=np.int64)
        for nearer in (own < distances, own > distances)
    )
    scores = (wins - losses) / np.sqrt(np.maximum(wins + losses, 1))
    for other in np.flatnonzero(wins + losses == 0):
        if np.array_equal(flat[other], flat[candidate]):
            scores[other] = np.inf
    rival = int(scores.argmin())
    if scores[rival] == np.inf:
        return None, None, True
    noiseless = not (trusted & ~agrees).any()
    return rival, float(scores[rival]), bool(scores[rival] > (0 if noiseless else RIVAL_SCORE))
