"""`model/evidence/by_levels.py`, as a program."""

from functools import reduce
from typing import NamedTuple

from ....model.evidence import by_levels as model
from ....model.evidence.rules import CLEAR
from ...calculator.figures import Extreme, Figure, Ratio, bars_on, count, kept, percent, sigmas
from ...calculator.program import Array
from ...calculator.terms import ALWAYS, NEVER, Cell, Condition, Term, larger, smaller, term
from .layouts import KIND_TALLIES, KINDS, LEVEL_TALLIES, SHARED_TALLIES, Scan, key_layout
from .script import Script

_KEYS_AT_ONCE = 32  # in one expression


class Levels(NamedTuple):
    """The figures hold until the next pass."""

    leader: Term
    figures: dict[str, Figure]
    probe_edges: Term


class Ranking:
    """Every image's key, in `Array` `keys`. One that is out of the running has a key above any other."""

    def __init__(self, script: Script, keys: Array) -> None:
        self._script, self._keys, layout = script, keys, key_layout(script.config)
        self._image, self._distance, self.unfit = (
            1 << int(layout[name].offset) for name in ("image", "distance", "unfit")
        )
        self.out, config = 2 * self.unfit, script.config
        with script.each(0, script.images, step=config.lanes, most=config.groups) as first:
            if config.groups > 1:
                script.point_at(first)
            script.scan(smaller(first, Scan.PLAIN))  # the first group's is `Scan.TAKE`
            for key, port in zip(self._of_group(), script.keys, strict=True):
                script.set(key, port + first * self._image)
        slots = config.groups * config.lanes
        with script.when(script.images < slots), script.each(script.images, slots, most=max(1, slots - 1)) as image:
            self.drop(image)

    def drop(self, image: Term) -> None:
        self._script.index(image)
        self._script.set(self._keys.here, self.out)

    def take_least(self, least: Cell) -> None:
        script, config = self._script, self._script.config
        script.set(least, self.out)
        with script.each(0, script.images, step=config.lanes, most=config.groups) as first:
            if config.groups > 1:
                script.index(first)
            keys: list[Term] = [*self._of_group()]
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                script.set(least, reduce(smaller, [least, *keys[start : start + _KEYS_AT_ONCE]]))

    def image(self, key: Term) -> Term:
        return (key % self._distance // self._image).within(0, self._script.config.capacity - 1)

    def distance(self, key: Term, unfit: Term) -> Term:
        config = self._script.config
        return ((key - unfit).within(0, self.unfit) // self._distance).within(0, config.pixels * (config.levels - 1))

    def _of_group(self) -> list[Cell]:
        config = self._script.config
        return [self._keys.ahead(lane) if config.groups > 1 else self._keys[lane] for lane in range(config.lanes)]


def compare(script: Script, keys: Array) -> Levels:
    config, ranking, known = script.config, Ranking(script, keys), script.known
    least = script.variable(0, ranking.out)
    ranking.take_least(least)
    unfit = script.variable(0, ranking.unfit, 0)
    with script.when(least >= ranking.unfit):
        script.set(unfit, ranking.unfit)
    leader, total = script.let(ranking.image(least)), script.let(ranking.distance(least, unfit))
    script.lead_with(leader)
    ranking.drop(leader)
    outlying = model.OUTLYING * total // larger(known, 1) + config.levels // 16
    script.set(script.outlying, smaller(outlying, config.levels - 1))

    # The runner-up is nearly always the rival. Only where it may not be is every image held against the leader.
    fits_white, fits_black = (script.variable(-1, 0, -1) for _ in range(2))
    rival, gap = script.variable(0, config.capacity - 1), script.variable(0, total.high)
    rivalled = least < unfit + ranking.unfit

    def take_rival() -> None:
        ranking.take_least(least)
        with script.when(rivalled):
            script.set(gap, ranking.distance(least, unfit) - total)
            script.set(rival, ranking.image(least))
            script.point_at(rival)
            script.wait()

    take_rival()
    with script.when(rivalled & ((gap <= 0) | (unfit <= 0) | script.same_class)):
        with script.each_image(Scan.ALIGNED, config.lanes):
            with script.when(~script.is_rival):
                script.set(keys.here, ranking.out)
            with script.when(keys.here < ranking.unfit):
                errs = script.let(keys.here % 4)  # at black pixels, and twice that at white ones
                for fits, condition in ((fits_black, errs < 2), (fits_white, (errs <= 0) | errs.equals(2))):
                    with script.when(condition):
                        script.set(fits, 0)
        take_rival()

    tallies = script.tally(LEVEL_TALLIES | SHARED_TALLIES, Scan.PLAIN)
    figures, ups = _support(script, tallies)
    covered = script.flag(figures["cover"](model.COVER))
    fitting = ((ups > 0) & (fits_white >= 0)) | ((ups <= 0) & (fits_black >= 0))
    alone = script.flag((covered & ~fitting) | ~rivalled)

    def gap_reaches(bar: int) -> Condition:
        typical = percent(gap * total, 10 * tallies["squares"])(bar) if bar < CLEAR else NEVER
        return ((total > 0) & typical) | ((total <= 0) & (gap > 0))

    figures["gap"] = lambda bar: alone | (~covered & gap_reaches(bar))
    figures["lead"] = lambda bar: alone | (~covered & sigmas(gap, tallies["vote_squares"])(bar))
    figures["contested"] = lambda bar: alone | covered | percent(tallies["contested"], known)(bar)
    return Levels(leader, figures, tallies["ours"])


def _support(script: Script, tallies: dict[str, Term]) -> tuple[dict[str, Figure], Term]:
    """Also gives the errors upward."""
    pixels, known = script.config.pixels, script.known
    ways = [*(way for rule in model.RULES for way in rule.ways), model.EVEN, model.TWINS]
    patchiness = Extreme(script, bars_on("patchiness", ways), largest=True)
    hits, places = (script.array(KINDS, 0, pixels) for _ in range(2))
    with script.each(0, KINDS, most=KINDS) as kind:
        script.set(script.kind, kind)
        of_kind = script.tally(KIND_TALLIES, Scan.PLAIN, counted=True)
        script.index(kind)
        script.set(hits.here, of_kind["hits"])
        script.set(places.here, of_kind["places"])
        _offer_patchiness(script, patchiness, **of_kind)
    bias = kept(script, _bias(script, places[0], places[1], hits[0], hits[1]), bars_on("bias", ways))

    wrong = script.let((hits[0] + hits[1]).within(0, pixels))
    one_sided = (tallies["gray_errors"] <= 0) & ((hits[0] <= 0) | (hits[1] <= 0))
    cover = script.variable(0, 100, 0)
    with script.when(one_sided):
        script.set(cover, 100 * wrong // larger(known, 1))
    agreeing, opposed = tallies["agreeing"], tallies["opposed"]
    shown = kept(script, sigmas(agreeing - opposed, agreeing + opposed), bars_on("edges", ways))
    enough = percent(known - wrong, term(min(pixels // 3, model.ENOUGH)))
    return {
        "known": count(known),
        "unknown": count(pixels - known),
        "errors": count(wrong),
        "equal": percent(known - wrong, known),
        "enough": lambda bar: enough(bar) & (ALWAYS if bar <= 100 else NEVER),
        "far": percent(hits[2] + hits[3], known),
        "gray": lambda bar: 100 * tallies["gray"] > known * (bar - 1),
        "gray_errors": count(tallies["gray_errors"]),
        "cover": count(cover),
        "patchiness": patchiness,
        "bias": bias,
        "outliers": percent(10 * tallies["outliers"], known),
        "edges": shown,
    }, hits[0]


def _offer_patchiness(
    script: Script, worst: Extreme, places: Term, hits: Term, both: Term, first: Term, second: Term, pairs: Term
) -> None:
    some, square = script.let(larger(places, 1)), script.let(hits * hits)
    chance = (pairs * square // some).within(0, pairs.high * hits.high)
    excess = script.let(chance + (both - 1) * places - (first + second) * hits)
    with script.when(excess > 0):
        spread = script.let((hits - square // some).within(0, places.high // 4 + 1))
        worst.offer(sigmas(excess.within(1, excess.high), pairs * (spread * spread)))


def _bias(script: Script, room_up: Term, room_down: Term, ups: Term, downs: Term) -> Ratio:
    pixels, rooms = script.config.pixels, script.let(larger(room_up + room_down, 1))
    up, down = script.let(ups * room_down), script.let(downs * room_up)
    excess = larger(larger(up - down, down - up) - room_up * room_down // 50, 0)
    return sigmas((20 * excess // rooms).within(0, 20 * pixels), (200 * (up + down) // rooms).within(0, 200 * pixels))
