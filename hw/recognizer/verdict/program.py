"""The model's `decide` and `compare`, as a program for the calculator."""

from collections.abc import Callable
from functools import lru_cache, reduce
from operator import add

from ....model.recognizer.config import RecognizerConfig
from ....model.recognizer.verdict import RULES, SUPPORT, VERIFIED
from ...calculator.figures import Extreme, Figure, bars_on, holds, percent, sigmas
from ...calculator.instructions import JUMP_CYCLES, Binary
from ...calculator.program import Array, Program
from ...calculator.terms import ALWAYS, Cell, Condition, Term
from .. import timing
from ..commands import JUDGES, Op
from ..streams import index_bits
from .neighbours import row_depth
from .tally import Pass, counter_limits, counts

_RIVALRY = RULES[len(SUPPORT) :]


@lru_cache(64)
def verdict_program(config: RecognizerConfig) -> Binary:
    return _Verdict(config).assembled()


def worst_cycles(config: RecognizerConfig, op: Op) -> int:
    """That a command can take for one frame or code, when no stream stalls."""
    judging = verdict_program(config).worst_cycles if op in JUDGES else 0
    return timing.command_cycles(config, op, config.capacity) + judging


class _Verdict(Program):
    """It ends with `index` and `accepted` set, and with that pattern chosen. An index below zero stands for none."""

    def __init__(self, config: RecognizerConfig) -> None:
        super().__init__()
        self._config, self._last, none = config, config.capacity - 1, -(1 << index_bits(config))
        self._counters = [self.input(f"count{at}", 0, most) for at, most in enumerate(counter_limits(config))]
        self._ranked = [self.input(f"rank{at}", none, self._last) for at in range(VERIFIED)]
        self._pattern = self.output("index", 0, max(1, self._last))
        answer = self.variable(none, self._last, self.input("copy", none, self._last))
        with self.block() as refuse:
            with self.when(answer < 0):
                self._try_candidates(answer, refuse)
            self.set(self.output("accepted", 0, 1), 1)
        self._choose(answer)

    def _try_candidates(self, answer: Cell, refuse: Callable[[Condition], None]) -> None:
        """Set `answer` to the first that is borne out. If none is, set it to the best guess, and `refuse`."""
        self._outwait_row()
        shortlist = self.array(VERIFIED, answer.low, self._last)
        for at, ranked in enumerate(self._ranked):
            self.set(shortlist[at], ranked)
        with self.block() as accept:
            with self.block() as exhausted, self.each(0, VERIFIED, most=VERIFIED) as rank:
                self.index(rank)
                leader = self.let(shortlist.here)
                exhausted(leader < 0)
                self._point("leader", leader)
                support, places = self._support()
                with self.when(holds(SUPPORT, support)):
                    with self.when(answer < 0):
                        self.set(answer, leader)
                    shape, counted = self._shape(places)
                    rivalry = self._rivalry(self._rivals(leader, rank, shortlist), counted)
                    with self.when(holds(_RIVALRY, shape | rivalry | {"centre": support["centre"]})):
                        self.set(answer, leader)
                        accept(ALWAYS)
            with self.when(answer < 0):
                self.set(answer, shortlist[0])
            refuse(ALWAYS)

    def _outwait_row(self) -> None:
        """An abort leaves a row of edges in `Neighbours`. Loading a code outlasts that, unless it has very few rows."""
        if (laps := -((self._config.hypercolumns - row_depth(self._config)) // JUMP_CYCLES)) > 0:
            with self.each(0, laps, most=laps):
                pass

    def _choose(self, pattern: Term) -> None:
        self.set(self._pattern, pattern)
        self._ask("choose")

    def _ask(self, name: str, most: int = 0) -> None:
        """For an output whose writing is all that counts."""
        self.set(self.output(name, 0, 1), self._counters[0])
        self.wait(most + 1)

    def _point(self, role: str, pattern: Term) -> None:
        config, pattern = self._config, pattern.within(0, self._last)
        row = self.let(pattern // config.banks) if config.banks > 1 else pattern
        self.set(self.output(f"{role}_address", 0, max(1, config.depth - 1)), row * config.words)
        if config.banks > 1:
            self.set(self.output(f"{role}_bank", 0, config.banks - 1), pattern - row * config.banks)

    def _count(self, kind: Pass) -> dict[str, Term]:
        """The counts last until the next pass."""
        self.set(self.output("pass", 0, max(Pass).value), kind.value)
        self.wait(timing.counting_cycles(self._config))
        limits = counts(self._config)[kind].items()
        return {name: counter.within(0, most) for (name, most), counter in zip(limits, self._counters, strict=False)}

    def _support(self) -> tuple[dict[str, Figure], Term]:
        """Of the figures, only `centre` outlasts the pass."""
        counted, ones = self._count(Pass.SUPPORT), self._config.ones
        places, chance = self.let(counted["places"]), self._chance()
        excess = self.let(counted["shared"] * places - chance)
        room = self.let(counted["all_ones"] * places // 2 - chance)
        figures: dict[str, Figure] = {
            "excess": sigmas(excess, places * places * ones),
            "agreement": lambda bar: (room > 0) & percent(excess, room)(bar),
            "off_lines": percent(counted["off_shared"], counted["off_ones"] + 1),
            "centre": percent(self.let(counted["centre_shared"]), self.let(counted["centre_ones"] + 1)),
        }
        return figures, places

    def _chance(self) -> Term:
        """Over the orientations, the probe's ones there times the leader's. A one comes from the winners about it."""
        config, reach = self._config, self._config.widest // 2
        steps, levels = config.orientations + 2 * reach, range(1, config.edge_levels + 1)
        sides, arcs = (
            (0, 1),
            [(n, turn) for n in levels for turn in range(1 - n - config.fuzziness, n + config.fuzziness)],
        )
        winners = {(side, level): self.array(steps, 0, config.coded) for side in sides for level in levels}
        chance, orientation = self.variable(0, config.ones * config.coded, 0), self.variable(0, config.orientations, 0)
        with self.each(0, steps, most=steps) as step:
            self.index(step)
            with self.when(step.equals(config.orientations)):
                self.set(orientation, 0)
            for (side, level), array in winners.items():
                first = (side << config.symbol_bits) + level * config.orientations
                self.set(self.output("bin", 0, timing.bins(config) - 1), orientation + first)
                self.wait(1)
                self.set(array.here, self.input("in_bin", 0, config.coded))
            self.set(orientation, orientation + 1)
            with self.when(step >= 2 * reach):
                ours, theirs = (
                    reduce(add, [winners[side, n].ahead(turn - reach) for n, turn in arcs]) for side in sides
                )
                self.set(chance, ours.within(0, config.coded) * theirs.within(0, config.coded) + chance)
        return chance

    def _shape(self, places: Term) -> tuple[dict[str, Figure], dict[str, Term]]:
        counted = self._count(Pass.SHAPE)
        counted = {name: self.let(value + (name == "clear_ones")) for name, value in counted.items()}
        ours, theirs = (percent(counted[f"{whose}_repeats"], counted[f"{whose}_edges"]) for whose in ("our", "their"))
        figures: dict[str, Figure] = {
            "off_own_lines": percent(counted["clear_shared"], counted["clear_ones"]),
            "common": percent(places, counted["their_edges"]),
            "repeats": lambda bar: ours(bar) & theirs(bar),
        }
        return figures, counted

    def _rivals(self, leader: Term, rank: Term, shortlist: Array) -> Array:
        """The other candidates. If one is the leader's kin, a sweep that leaves all its kin out finds others."""
        rivals = self.array(VERIFIED - 1, shortlist[0].low, self._last)
        self._choose(leader)
        with self.block() as done:
            with self.block() as crowded:
                with self.each(0, VERIFIED - 1, most=VERIFIED - 1) as at:
                    self.index(at)
                    self.set(rivals.here, shortlist.here)
                    with self.when(at >= rank):
                        self.set(rivals.here, shortlist.ahead(1))
                    self.set(self._pattern, rivals.here)
                    self.wait(1)
                    crowded((rivals.here >= 0) & (self.input("kin", 0, 1) > 0))
                done(ALWAYS)
            self._ask("sweep", timing.sweep_cycles(self._config, self._config.capacity) + 3)
            for place in range(VERIFIED - 1):
                self.set(rivals[place], self._ranked[place])
        return rivals

    def _rivalry(self, rivals: Array, shape: dict[str, Term]) -> dict[str, Figure]:
        """Each figure at its worst over the rivals."""
        ways = [way for rule in _RIVALRY for way in rule.ways]
        worst = {
            name: Extreme(self, bars_on(name, ways), largest=name == "distance")
            for name in ("lead", "firm_lead", "own_agreement", "distance")
        }
        with self.block() as exhausted, self.each(0, VERIFIED - 1, most=VERIFIED - 1) as at:
            self.index(at)
            exhausted(rivals.here < 0)
            self._point("rival", rivals.here)
            counted = self._count(Pass.RIVAL)
            for name, losses in (("lead", counted["losses"]), ("firm_lead", counted["firm_losses"])):
                worst[name].offer(sigmas(counted["wins"] - losses, counted["wins"] + losses))
            own = counted["own_shared"] * shape["clear_ones"], (counted["own_ones"] + 1) * shape["clear_shared"]
            worst["own_agreement"].offer(percent(*own))
            worst["distance"].offer(percent(shape["distance"], counted["rivals_distance"]))
        return dict(worst)
