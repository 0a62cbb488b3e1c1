"""What the evidence's program can see and do: the calculator's ports, and the passes that it can ask for."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from ....model.config import MemoryConfig
from ...calculator.program import Program
from ...calculator.terms import Cell, Condition, Term, larger, smaller, term
from .layouts import KINDS, TALLIES, Scan, key_layout, longest_lag, reach, score_count, tally_limit
from .scanner import scan_cycles, taking_cycles
from .tallies import tally_limits


class Script(Program):
    """A program for the evidence stage. Its index is the stored image in hand, and at the end the nearest one."""

    def __init__(self, config: MemoryConfig) -> None:
        super().__init__()
        self.config, most = config, 2 * config.pixels
        self.images = self.input("images", 1, config.capacity)
        self.known = self.input("known", 0, config.pixels)
        self.label = self.input("label", 0, config.capacity)
        self.differs = self.input("differs", 0, 1) > 0
        self.counts = [self.input(f"count{at}", -most, most) for at in range(score_count(config))]
        self._totals = {name: self.input(name, 0, limit) for name, limit in tally_limits(config).items()}
        self.keys = [self.input(f"key{at}", 0, 2 ** key_layout(config).size - 1) for at in range(config.lanes)]

        self._scan, self._term = self.output("scan", 0, max(Scan)), self.output("term", 0, len(TALLIES) - 1)
        self._group = self.output("group", 0, config.groups - 1)
        self._lane, self._leader = (self.output(name, 0, config.lanes - 1) for name in ("lane", "leader_lane"))
        self._lags = [self.output(name, 0, longest_lag(config)) for name in ("image_lag", "probe_lag")]
        self.kind, self.outlying = self.output("kind", 0, KINDS - 1), self.output("outlying", 0, config.levels - 1)
        self.shift = [self.output(name, -reach(config), reach(config)) for name in ("shift_x", "shift_y")]
        self.borne_out = self.output("borne_out", 0, 1)

        self._lag = 0
        self._tallied = self.array(len(TALLIES) * config.compact, 0, max(tally_limits(config).values()))
        self._leaders_label = self.variable(0, config.capacity)

    def scan(self, scan: Scan | Term, *, timed: bool = True) -> None:
        config, scan = self.config, term(scan)
        self.set(self._scan, scan)
        self.wait(timed * (taking_cycles(config) if scan.high == Scan.TAKE else scan_cycles(config, self._lag)))

    def let_probe_lead(self, cycles: Term) -> None:
        """In the passes that follow, the probe is this far ahead of the stored images."""
        self._lag = max(cycles.high, -cycles.low)
        for port, lag in zip(self._lags, (cycles, 0 - cycles), strict=True):
            self.set(port, larger(lag, 0))

    def point_at(self, image: Term) -> Term:
        """Choose the image's group and lane, and index it. Gives the group's first image."""
        lanes, first = self.config.lanes, term(0)
        if self.config.groups > 1:
            self.set(self._group, group := self.let(image // lanes))
            first = group * lanes
        self.set(self._lane, image - first)
        self.index(image)
        return first

    def lead_with(self, image: Term) -> None:
        self.point_at(image)
        if self.config.groups > 1:
            self.scan(Scan.KEEP)
        else:
            self.set(self._leader, image)
            self.wait()
        self.set(self._leaders_label, self.label)

    @property
    def same_class(self) -> Condition:
        return (self.label > 0) & self.label.equals(self._leaders_label)

    @property
    def is_rival(self) -> Condition:
        """Of the image in hand, after `Scan.ALIGNED`."""
        return self.differs & ~self.same_class

    @contextmanager
    def each_image(self, scan: Scan | None, lanes: int) -> Iterator[Term]:
        """Each image in use, after a pass that serves `lanes` of them. With no `scan`, the last one served all."""
        with self.each(0, self.images, step=lanes, most=-(-self.config.capacity // lanes)) as first:
            in_lane_0 = term(0)
            if scan is not None:
                in_lane_0 = self.point_at(first)
                self.scan(scan)
            if lanes == 1:
                yield first
                return
            in_lane_0, end = self.let(in_lane_0), self.let(smaller(self.images, first + lanes))
            with self.each(first, end, most=lanes) as image:
                self.set(self._lane, image - in_lane_0)
                self.index(image)
                self.wait()
                yield image

    def tally(self, names: Collection[str], scan: Scan, *, counted: bool = False) -> dict[str, Term]:
        """A run of `TALLIES`. `counted` says that a core with a counter for each has them already."""
        config, places = self.config, {name: list(TALLIES).index(name) for name in names}
        if not config.compact:
            self.wait() if counted else self.scan(scan)
            return {name: self._totals[name] for name in names}
        with self.each(min(places.values()), max(places.values()) + 1, most=len(places)) as place:
            self.set(self._term, place)
            self.index(place)
            self.scan(scan)
            self.set(self._tallied.here, self._totals["chosen"])
        tallied: dict[str, Cell] = {name: self._tallied[place] for name, place in places.items()}
        return {name: cell.within(0, tally_limit(config, name)) for name, cell in tallied.items()}
