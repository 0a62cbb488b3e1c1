"""Edges, as `model/evidence/edges.py` finds them, from a stream of pixels."""

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ....model.evidence.edges import least_slopes
from ...lib.pipeline import above, delayed
from ...lib.ram import DelayLines
from ...lib.stage import Stage
from .layouts import EDGES, MARKED_EDGES, WINDOW_ROWS, edge_lanes, pixel_layout, stride

ROWS_BEHIND = 2  # an edge's row is this far above the row that is arriving
LATENCY = 6  # and it follows its column by so many cycles


class EdgeFinder(wiring.Component):
    """Takes a column of `levels` a cycle, the newest row first. `inside` is of the row whose edges it gives."""

    def __init__(self, config: MemoryConfig) -> None:
        self._levels = config.levels
        column = data.ArrayLayout(config.planes, WINDOW_ROWS)
        super().__init__({"levels": In(column), "known": In(WINDOW_ROWS), "inside": In(1), "edges": Out(MARKED_EDGES)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pixels = list(zip(self.levels, self.known, strict=True))
        two_back = [[delayed(m, delayed(m, part)) for part in pixel] for pixel in pixels[1:3]]
        ends = [*zip(pixels[1:3], two_back, strict=True), *zip(pixels[:2], pixels[2:], strict=True)]
        pairs = [Mux(known & also, later - earlier, 0) for (later, known), (earlier, also) in ends]
        paired = Stage(m, "given", inside=self.inside).then("paired", pairs=pairs)
        added = paired.then("added", columns=[paired.pairs[at] + paired.pairs[at + 1] for at in (0, 2)])
        sloped = added.then("sloped", slopes=[column + delayed(m, column) for column in added.columns])

        # A slope down needs the column after its own, and a slope across the two after it.
        down_inside = delayed(m, sloped.inside)
        across_inside = delayed(m, down_inside)
        for name, least in zip(("all", "bold"), least_slopes(self._levels), strict=True):
            for sign, direction in ((1, "rising"), (-1, "falling")):
                across, down = (
                    above(slope, least) if sign > 0 else ~above(slope, -least - 1) for slope in sloped.slopes
                )
                found = Cat(across & across_inside, delayed(m, down & down_inside, name=f"{name}_{direction}_down"))
                m.d.comb += self.edges[name][direction].eq(delayed(m, found, name=f"{name}_{direction}"))
        return m


class EdgeStreams(wiring.Component):
    """The edges of the probe (`ours`), of the leader (`theirs`) and of the stored images, from one set of line buffers.

    `clipped` marks a place, in step with those, within one of a pixel that is black in both or white in both.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
            "pixel": In(pixel_layout(config)),
            "active": In(1),
            "aligned": In(1),
            "ours": Out(MARKED_EDGES),
            "theirs": Out(MARKED_EDGES),
            "stored": Out(data.ArrayLayout(EDGES, edge_lanes(config))),
            "clipped": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, config, pixel, aligned = Module(), self._config, self.pixel, self.aligned
        lines = DelayLines(m, "lines", stride(config), registered=not config.compact)

        def column(value: Value, rows: int = WINDOW_ROWS) -> list[Value]:
            return lines.taps(value, rows - 1)

        inside, known, in_view = (
            flag & self.active for flag in (pixel.inside, pixel.known, pixel.inside & pixel.known)
        )
        frame = column(inside)
        ours_frame = column(Mux(aligned, inside, pixel.probe_inside & self.active), ROWS_BEHIND + 1)
        ours_known = column(Mux(aligned, in_view, known))
        pictures = [
            ("ours", pixel.probe, ours_known, ours_frame, self.ours),
            ("theirs", pixel.leader, Mux(aligned, Cat(ours_known), Cat(frame)), frame, self.theirs),
        ]
        for lane, levels in enumerate(pixel.scored):
            edges = Signal(MARKED_EDGES, name=f"lane{lane}")
            m.d.comb += self.stored[lane].eq(edges.all)
            pictures.append((f"lane{lane}", levels, frame, frame, edges))
        for name, levels, seen, within, edges in pictures:
            m.submodules[name] = finder = EdgeFinder(config)
            m.d.comb += finder.levels.eq(Cat(column(levels))), finder.known.eq(Cat(seen))
            m.d.comb += finder.inside.eq(within[ROWS_BEHIND]), edges.eq(finder.edges)

        clipped = in_view & (pixel.probe == pixel.leader) & pixel.probe.matches(0, config.levels - 1)
        recent = Signal(LATENCY + 1, reset_less=True)
        m.d.sync += recent.eq(Cat(Cat(column(clipped)[1:]).any(), recent))
        m.d.comb += self.clipped.eq(recent[-3:].any())
        lines.finish()
        return m


def common(ours: data.View, theirs: data.View) -> data.View:
    return EDGES(ours.as_value() & theirs.as_value())


def without(ours: data.View, theirs: data.View) -> data.View:
    return EDGES(ours.as_value() & ~theirs.as_value())


def reversed_(edges: data.View) -> data.View:
    """Each edge going the other way."""
    return EDGES(Cat(edges.falling, edges.rising))


def directions(edges: data.View) -> Value:
    """A bit for across and one for down."""
    return edges.rising | edges.falling


EVERY_EDGE = EDGES(C(-1, EDGES.size).as_unsigned())
