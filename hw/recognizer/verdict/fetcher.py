"""Reading three codes side by side, one symbol a cycle."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.recognizer.config import RecognizerConfig
from ...lib.pipeline import counter, flow
from ..timing import SLOTS


def start_layout(config: RecognizerConfig) -> data.StructLayout:
    """Where a stored code begins."""
    return data.StructLayout({"bank": range(config.banks), "address": range(config.depth)})


def fetch_layout(config: RecognizerConfig) -> data.StructLayout:
    """A symbol of the probe's `word`, or if `stored`, of the one at `address` in `bank`."""
    where = {"word": range(config.words), "lane": range(config.lanes), "stored": 1}
    return data.StructLayout({**start_layout(config).members, **where})


class Fetcher(wiring.Component):
    """From `start` on, it asks for each hypercolumn's symbol in the probe, the leader and the rival, in that order."""

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        start = In(start_layout(config))
        super().__init__({"start": In(1), "leader": start, "rival": start, "o": Out(flow(fetch_layout(config)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, running, fetch = self._config, Signal(name="running"), self.o.payload
        slot, at_rival = counter(m, "slot", SLOTS, running)
        lane, last_lane = counter(m, "lane", config.lanes, at_rival)
        word, last_word = counter(m, "word", config.words, at_rival & last_lane)
        m.d.sync += running.eq(self.start | running & ~(at_rival & last_lane & last_word))
        start = start_layout(config)(Mux(at_rival, self.rival, self.leader))
        m.d.sync += self.o.valid.eq(running), fetch.stored.eq(slot != 0), fetch.word.eq(word), fetch.lane.eq(lane)
        m.d.sync += fetch.bank.eq(start.bank), fetch.address.eq(start.address + word)
        return m
