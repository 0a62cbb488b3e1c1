"""The best few of a run of scores."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.config import RecognizerConfig
from ..lib.pipeline import counter, flow


class Ranking(wiring.Component):
    """Takes up to one score a cycle, and keeps the best in order; of equals, the earlier goes first.

    While `report` is high it gives `top` pairs of index and score, zeros where it has too few.
    That empties it, and `done` comes with the last item.
    """

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        ports = {
            "scores": In(flow(range(config.ones + 1))),
            "report": In(1),
            "o": Out(stream.Signature(config.item_bits)),
            "done": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, score = self._config, self.scores.payload
        layout = data.StructLayout({"index": range(config.capacity), "score": len(score), "taken": 1})
        places = [Signal(layout, name=f"place{rank}") for rank in range(config.top)]
        index = Signal.like(places[0].index)
        with m.If(self.scores.valid | self.report):
            m.d.sync += index.eq(Mux(self.report, 0, index + 1))

        given = self.o.valid & self.o.ready
        _, at_score = counter(m, "field", 2, given)
        _, last = counter(m, "rank", config.top, given & at_score)
        m.d.comb += self.o.valid.eq(self.report), self.done.eq(given & at_score & last)
        m.d.comb += self.o.payload.eq(Mux(at_score, places[0].score, places[0].index))

        newcomer = pushed_down = Cat(index, score, 1)
        for place, below in zip(places, [*places[1:], 0], strict=True):
            beaten = ~place.taken | (score > place.score)
            with m.If(self.scores.valid & beaten):
                m.d.sync += place.eq(pushed_down)
            with m.If(given & at_score):
                m.d.sync += place.eq(below)
            pushed_down = Mux(beaten, place, newcomer)
        return m
