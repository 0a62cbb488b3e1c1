"""The best few of a run of scores."""

from amaranth import Array, Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.config import RecognizerConfig
from ...model.recognizer.verdict import VERIFIED
from ..lib.pipeline import counter, flow
from .streams import index_bits


class Ranking(wiring.Component):
    """Takes up to one score a cycle, and keeps the best in order; of equals, the earlier goes first.

    While `report` is high it gives `top` pairs of index and score, zeros where it has too few, and `done` comes with
    the last item. `index` counts the scores, also those `turned_away`. An empty place on the `shortlist` is negative.
    """

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        ports = {
            "scores": In(flow(range(config.ones + 1))),
            "turned_away": In(1),
            "clear": In(1),
            "index": Out(index_bits(config)),
            "shortlist": Out(data.ArrayLayout(signed(index_bits(config) + 1), VERIFIED)),
            "report": In(1),
            "o": Out(stream.Signature(config.item_bits)),
            "done": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, score, index = self._config, self.scores.payload, self.index
        layout = data.StructLayout({"index": len(index), "score": len(score), "taken": 1})
        places = [Signal(layout, name=f"place{rank}") for rank in range(max(config.top, VERIFIED * config.verdict))]
        with m.If(self.scores.valid):
            m.d.sync += index.eq(index + 1)
        newcomer = pushed_down = Cat(index, score, 1)
        for place in places:
            beaten = ~place.taken | (score > place.score)
            with m.If(self.scores.valid & ~self.turned_away & beaten):
                m.d.sync += place.eq(pushed_down)
            pushed_down = Mux(beaten, place, newcomer)
        with m.If(self.clear):
            m.d.sync += index.eq(0), Cat(places).eq(0)
        m.d.comb += self.shortlist.eq(Cat(Cat(place.index, ~place.taken) for place in places[:VERIFIED]))

        given = self.o.valid & self.o.ready
        item, last = counter(m, "item", 2 * config.top, given)
        m.d.comb += self.o.valid.eq(self.report), self.done.eq(given & last)
        items = [field for place in places[: config.top] for field in (place.index, place.score)]
        m.d.comb += self.o.payload.eq(Array(items)[item])
        return m
