"""`model/evidence/by_edges.py`, as a program."""

from typing import NamedTuple

from ....model.evidence import by_edges as model
from ...calculator.figures import Extreme, Figure, bars_on, percent, root_percent, short_of_100, sigmas
from ...calculator.program import Array
from ...calculator.terms import Condition, Term, larger, smaller, term
from .layouts import EDGE_TALLIES, SHARED_TALLIES, Scan, edge_lanes, reach, stride
from .script import Script


class Edges(NamedTuple):
    leader: Term
    figures: dict[str, Figure]
    shift: tuple[Term, Term]


class Search:
    """Finds the `leader`, its `pose` and its `merit`, and keeps each image's. Poses are numbered row by row."""

    def __init__(self, script: Script, scratch: Array, probe_edges: Term) -> None:
        config, self._script = script.config, script
        self._most, self._side = 2 * config.pixels, 2 * reach(config) + 1
        self._centre = self._side**2 // 2
        self.merits = scratch.within(0, model.FULL_WEIGHT**2 * self._most)
        self.counts = script.array(config.capacity, 0, self._most)
        self.poses = script.array(config.capacity, 0, self._side**2 - 1)
        self.leader = script.variable(0, config.capacity - 1)
        self.merit = script.variable(-1, self.merits.here.high, -1)
        score = script.variable(0, self._most)
        with script.each_image(Scan.PLAIN, edge_lanes(config)) as image:
            script.set(self.counts.here, script.counts[-1])
            script.set(self.poses.here, self._centre)
            with script.when(self._leads(script.let(model.FULL_WEIGHT * larger(script.counts[0], 0)))):
                self._lead(image)
                script.set(score, larger(script.counts[0], 0))
            script.set(self.merits.here, 0)
        if reach(config):
            with script.when(~percent(score, probe_edges)(model.EXPLAINED)):
                self._shifted()
        self.pose = script.variable(0, self._side**2 - 1, self._centre)
        with script.when(self.merit > 0):
            script.index(self.leader)
            script.set(self.pose, self.poses.here)

    @property
    def shift(self) -> tuple[Term, Term]:
        return self.pose % self._side - self._side // 2, self.pose // self._side - self._side // 2

    def _shifted(self) -> None:
        """A pass scores a row of shifts. Until all are done, an image's place for its merit has its best score."""
        script, config, far = self._script, self._script.config, self._side // 2
        best = self.merits.within(0, model.FULL_WEIGHT * self._most).here
        with script.each(-far, far + 1, most=self._side) as y:
            script.let_probe_lead(script.let(y * stride(config) + far))
            row_start, distance = script.let((y + far) * self._side), script.let(larger(y, 0 - y))
            losses = range(min(far, model.MOST_LOSS) + 1)
            weights = [script.let(model.FULL_WEIGHT - smaller(larger(distance, x), losses[-1])) for x in losses]
            with script.each_image(Scan.PLAIN, edge_lanes(config)):
                for column in range(self._side):
                    weight = weights[min(abs(column - far), losses[-1])]
                    weighted = script.let(weight * script.counts[self._side - 1 - column] - 1)
                    with script.when(weighted >= best):
                        script.set(best, weighted + 1)
                        script.set(self.poses.here, row_start + column)
        script.set(self.merit, -1)
        with script.each(0, script.images, most=config.capacity) as image:
            script.index(image)
            with script.when(self._leads(best)):
                self._lead(image)

    def _leads(self, weighted: Term) -> Condition:
        self._script.set(self.merits.here, weighted * weighted // larger(self.counts.here, 1))
        return self.merit < self.merits.here

    def _lead(self, image: Term) -> None:
        self._script.set(self.merit, self.merits.here)
        self._script.set(self.leader, image)


def compare(script: Script, scratch: Array, probe_edges: Term) -> Edges:
    search = Search(script, scratch, probe_edges)
    x, y = map(script.let, search.shift)
    script.let_probe_lead(script.let(y * stride(script.config) + x))
    script.lead_with(search.leader)
    tallies = script.tally(SHARED_TALLIES | EDGE_TALLIES, Scan.ALIGNED)
    return Edges(search.leader, _support(script, tallies) | _against_rivals(script, search, tallies), (x, y))


def _support(script: Script, tallies: dict[str, Term]) -> dict[str, Figure]:
    most = 2 * script.config.pixels

    def agreement(prefix: str) -> tuple[Term, Term]:
        agreeing, opposed = tallies[f"{prefix}agreeing"], tallies[f"{prefix}opposed"]
        return agreeing - opposed, (agreeing + opposed).within(0, most)

    def overlap(place: str, granted: int) -> Figure:
        score = larger(agreement(f"{place}_")[0] + granted, 0)
        return root_percent(
            score * score, (tallies[f"{place}_ours"] + granted) * (tallies[f"{place}_theirs"] + granted)
        )

    both_bold, shown = tallies["ours_bold"] + tallies["theirs_bold"], model.GRANTED["calm_shown"]
    return {
        "edges": sigmas(*agreement("")),
        "calm_shown": percent(agreement("calm_")[0] + shown, tallies["calm_theirs"] + shown),
        "calm_overlap": overlap("calm", model.GRANTED["calm_overlap"]),
        "faint_overlap": overlap("faint", model.GRANTED["faint_overlap"]),
        "calm_detail": percent(*agreement("calm_bends_")),
        "density": percent(tallies["theirs"], term(most)),
        "detail": sigmas(*agreement("faint_bends_")),
        "outline": percent(both_bold - tallies["ours_unmatched"] - tallies["theirs_unmatched"], both_bold + 1),
        "bold_explained": short_of_100(percent(tallies["ours_unmatched"], tallies["ours_bold"] + 1)),
    }


def _against_rivals(script: Script, search: Search, tallies: dict[str, Term]) -> dict[str, Figure]:
    config, pixels, ways = script.config, script.config.pixels, [way for rule in model.RULES for way in rule.ways]
    worst = {name: Extreme(script, bars_on(name, ways)) for name in ("lead", "own_agreement")}
    worst["own_misses"] = Extreme(script, bars_on("own_misses", ways), largest=True)
    totals = [tallies[name] for name in ("theirs", "agreeing", "opposed", "theirs_bold", "theirs_unmatched")]
    edges, agreeing, opposed, bold, missed = totals
    own, own_agreeing, own_opposed, own_bold, own_missed = (
        (total - shared).within(0, 2 * pixels) for total, shared in zip(totals, script.counts[1:], strict=False)
    )
    score, halves = script.let(agreeing - opposed), script.let(larger(2 * edges, 1))
    # The calculator divides nothing that is negative, so the quotient is lifted by the most that it can be.
    lift, ahead = script.let(halves * pixels - score * edges), script.let(script.counts[0] - pixels)
    elsewhere = script.variable(0, search.merit.high, 0)

    one_pass = edge_lanes(config) >= config.capacity and not config.compact  # and the tallies' was that one
    with script.each_image(None if one_pass else Scan.ALIGNED, edge_lanes(config)), script.when(script.is_rival):
        with script.when(~search.poses.here.equals(search.pose)):
            script.set(elsewhere, larger(elsewhere, search.merits.here))
        count = search.counts.here
        given_back = ((score * count + lift).within(0, 8 * pixels**2) // halves).within(0, 2 * pixels)
        lead, differing = script.let(given_back + ahead - script.counts[0]), own + own + count - edges
        worst["lead"].offer(sigmas(lead, differing.within(0, 4 * pixels)))
        own_both, both = (own_agreeing + own_opposed).within(0, 2 * pixels), (agreeing + opposed).within(0, 2 * pixels)
        worst["own_agreement"].offer(percent((own_agreeing - own_opposed) * both, (own_both + 1) * larger(score, 1)))
        misses = script.let(own_missed * (bold + 1)), script.let((own_bold + 1) * (missed + 1))
        worst["own_misses"].offer(percent(*misses))
    return {**worst, "lead_over_shifted": short_of_100(root_percent(elsewhere, search.merit))}
