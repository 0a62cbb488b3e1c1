"""Storing codes, and searching them."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.config import RecognizerConfig
from ..lib.pipeline import counter, delayed
from ..lib.ram import DualPortRam
from ..lib.stage import Stage
from .banks import Banks
from .ranking import Ranking
from .timing import bank_latency, chain_latency


def extent_layout(config: RecognizerConfig) -> data.StructLayout:
    """How far the banks are filled: where the next pattern starts, and where the newest one ends."""
    starts = {"next_bank": range(config.banks), "next_address": range(config.depth)}
    ends = {"end_bank": range(config.banks), "end_address": range(config.depth)}
    return data.StructLayout({"count": range(config.capacity + 1)} | starts | ends)


class Extent(wiring.Component):
    """Counts the patterns. It stands apart from the matcher, so that an abort does not reset it."""

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        super().__init__({"grow": In(1), "empty": In(1), "o": Out(extent_layout(config))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, extent = self._config, self.o
        with m.If(self.empty):
            m.d.sync += extent.eq(0)
        with m.Elif(self.grow):
            m.d.sync += extent.count.eq(extent.count + 1), extent.next_bank.eq(extent.next_bank + 1)
            m.d.sync += extent.end_bank.eq(extent.next_bank)
            m.d.sync += extent.end_address.eq(extent.next_address + config.words - 1)
            with m.If(extent.next_bank == config.banks - 1):
                m.d.sync += extent.next_bank.eq(0), extent.next_address.eq(extent.next_address + config.words)
        return m


class Probe(wiring.Component):
    """Keeps the code that is to be stored or searched for, as words. It is `loaded` until `release`."""

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        ports = {
            "i": In(stream.Signature(config.symbol_bits)),
            "go": In(1),
            "release": In(1),
            "taken": Out(1),
            "loaded": Out(1),
            "address": In(range(config.words)),
            "word": Out(config.word_bits),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, padding, closed = self._config, Signal(name="padding"), Signal(name="closed")
        taking = self.i.valid & ~closed
        shift = taking | (padding & self.go)
        _, last_symbol = counter(m, "symbol", config.hypercolumns, taking)
        _, last_lane = counter(m, "lane", config.lanes, shift)
        place, last_word = counter(m, "place", config.words, shift & last_lane)
        m.d.comb += [self.i.ready.eq(~closed), self.taken.eq(taking & last_symbol), self.loaded.eq(closed & ~padding)]
        m.d.sync += closed.eq((closed | self.taken) & ~self.release)
        m.d.sync += padding.eq((padding | self.taken) & ~(shift & last_lane & last_word))

        given = Stage(m, "given", symbol=Mux(padding, 0, self.i.payload), place=place)
        packing = given.flag(shift=shift, full=shift & last_lane).then("packing")
        packed = Signal(config.word_bits, reset_less=True)
        with m.If(packing.shift):
            m.d.sync += packed.eq(Cat(packed[config.symbol_bits :], packing.symbol))
        writing = packing.then("writing")
        m.submodules.ram = ram = DualPortRam(depth=config.words, width=config.word_bits)
        m.d.comb += ram.writes(writing.place, packed, writing.full), ram.reads(self.address, ~writing.full)
        m.d.comb += self.word.eq(delayed(m, ram.read_data))
        return m


class Matcher(wiring.Component):
    """Takes a code, and stores it or gives its best matches. `taken` comes with its last symbol, and `done` after all.

    The work waits for `go`, which keeps it from hiding behind a stalled output when cycles are counted.
    """

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        ports = {
            "i": In(stream.Signature(config.symbol_bits)),
            "o": Out(stream.Signature(config.item_bits)),
            "store": In(1),
            "extent": In(extent_layout(config)),
            "go": In(1),
            "taken": Out(1),
            "done": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.probe = probe = Probe(config)
        m.submodules.banks = banks = Banks(config)
        m.submodules.ranking = ranking = Ranking(config)
        wiring.connect(m, wiring.flipped(self.i), probe.i)
        wiring.connect(m, banks.scores, ranking.scores)
        wiring.connect(m, ranking.o, wiring.flipped(self.o))
        m.d.comb += self.taken.eq(probe.taken), probe.go.eq(self.go)
        sweeping = Signal()
        swept, scored = self._sweep(m, sweeping, probe, banks.i)

        m.d.sync += self.done.eq(0)
        with m.FSM():
            with m.State("load"):
                with m.If(probe.loaded & self.go):
                    m.next = "start"
            with m.State("start"):  # the probe's last word is being written
                m.d.sync += sweeping.eq(1)
                m.next = "sweep"
            with m.State("sweep"):
                with m.If(swept):
                    m.d.sync += sweeping.eq(0)
                with m.If(scored):
                    m.d.sync += ranking.report.eq(~self.store)
                    m.next = "report"
            with m.State("report"):
                with m.If(self.store | ranking.done):
                    m.d.sync += ranking.report.eq(0), self.done.eq(1)
                    m.d.comb += probe.release.eq(1)
                    m.next = "load"
        return m

    def _sweep(self, m: Module, sweeping: Value, probe: Probe, beats: Any) -> tuple[Value, Value]:
        """Send the probe down the chain: once to be stored, or once for each row of patterns."""
        config, extent = self._config, self.extent
        address = Signal(range(config.depth), reset_less=True)
        m.d.sync += address.eq(Mux(sweeping, address + 1, Mux(self.store, extent.next_address, 0)))
        word, last = counter(m, "word", config.words, sweeping)
        at_end = address == extent.end_address
        bank = Mux(self.store, extent.next_bank, Mux(at_end, extent.end_bank, config.banks - 1))
        issue = Stage(m, "issue", address=address, bank=bank, last=last)
        sent = issue.flag(valid=sweeping, ends=sweeping & last & (self.store | at_end)).then("fetched").then("sent")
        m.d.comb += probe.address.eq(word), beats.valid.eq(sent.valid), beats.payload.word.eq(probe.word)
        m.d.comb += [beats.payload[name].eq(getattr(sent, name)) for name in ("address", "bank", "last")]
        m.d.comb += beats.payload.write.eq(self.store)
        scored = sent.then("at_last_bank", config.banks - 1).then("scored", bank_latency(config))
        return issue.ends, scored.then("ranked").expect(chain_latency(config)).ends
