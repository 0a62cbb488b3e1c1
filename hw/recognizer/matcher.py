"""Storing codes, and searching them."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.config import RecognizerConfig
from ...model.recognizer.patterns import CHECKSUM_BITS, Patterns
from ..lib.pipeline import counter, delayed, flags, flow
from ..lib.ram import DualPortRam
from ..lib.stage import Stage
from .banks import Banks
from .commands import RULING
from .ranking import Ranking
from .timing import TAG_LATENCY, WORD_LAG, bank_latency, chain_latency
from .verdict.fetcher import fetch_layout
from .verdict.judge import Judge
from .verdict.tags import tagging_layout


def extent_layout(config: RecognizerConfig) -> data.StructLayout:
    """How far the banks are filled: where the next pattern starts, and where the newest one ends."""
    starts = {"next_bank": range(config.banks), "next_address": range(config.depth)}
    ends = {"end_bank": range(config.banks), "end_address": range(config.depth)}
    return data.StructLayout({"count": range(config.capacity + 1)} | starts | ends)


class Extent(wiring.Component):
    """Counts the patterns. It stands apart from the matcher, so that an abort does not reset it."""

    def __init__(self, config: RecognizerConfig, preloaded: int) -> None:
        self._config = config
        (next_row, next_bank), (end_row, end_bank) = (divmod(max(0, preloaded - n), config.banks) for n in (0, 1))
        init = {"count": preloaded, "next_bank": next_bank, "next_address": next_row * config.words % config.depth}
        init |= {"end_bank": end_bank, "end_address": (end_row + 1) * config.words - 1}
        super().__init__({"grow": In(1), "empty": In(1), "o": Out(extent_layout(config), init=init)})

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
    """Takes a code, and will `store` it, or `list` its best matches, `judge` them, or both of those.

    `taken` comes with its last symbol, and `done` after all. The work waits for `go`, which keeps it from hiding behind
    a stalled output when cycles are counted.
    """

    def __init__(self, config: RecognizerConfig, preload: Patterns | None) -> None:
        self._config, self._preload = config, preload
        ports = {
            "i": In(stream.Signature(config.symbol_bits)),
            "o": Out(stream.Signature(config.item_bits)),
            **dict.fromkeys(("store", "list", "judge", "go"), In(1)),
            "extent": In(extent_layout(config)),
            "tagging": In(tagging_layout(config)),
            "checksum": In(CHECKSUM_BITS),
            "ruling": Out(RULING),
            "taken": Out(1),
            "done": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.probe = probe = Probe(config)
        m.submodules.banks = banks = Banks(config, self._preload.codes if self._preload else None)
        m.submodules.ranking = ranking = Ranking(config)
        wiring.connect(m, wiring.flipped(self.i), probe.i)
        wiring.connect(m, ranking.o, wiring.flipped(self.o))
        m.d.comb += self.taken.eq(probe.taken), probe.go.eq(self.go)
        sweeping, judging, again, judged = flags("sweeping", "judging", "again", "judged")
        fetches = flow(fetch_layout(config)).create()
        swept, scored = self._sweep(m, sweeping, probe, fetches, banks.i)

        m.d.sync += self.done.eq(probe.release), ranking.clear.eq(0)
        with m.FSM() as fsm:
            with m.State("load"):
                with m.If(probe.loaded & self.go):
                    m.next = "start"
            with m.State("start"):  # the probe's last word is being written
                m.d.sync += sweeping.eq(1), ranking.clear.eq(1)
                m.next = "sweep"
            with m.State("sweep"):
                with m.If(swept):
                    m.d.sync += sweeping.eq(0)
                with m.If(scored):
                    m.d.sync += ranking.report.eq(self.list & ~judging)
                    m.next = "report"
            with m.State("report"):
                with m.If(~ranking.report | ranking.done):
                    m.d.sync += ranking.report.eq(0), judging.eq(self.judge)
                    m.d.comb += probe.release.eq(~self.judge)
                    m.next = "load"
                    with m.If(self.judge):
                        m.next = "judge"
            with m.State("judge"):
                with m.If(again):
                    m.next = "start"
                with m.If(judged):
                    m.d.sync += judging.eq(0)
                    m.d.comb += probe.release.eq(1)
                    m.next = "load"
        if config.verdict:
            judge = self._add_judge(m, banks, ranking, fetches)
            m.d.comb += judge.run.eq(judging), judge.sweeping.eq(~fsm.ongoing("judge"))
            m.d.comb += again.eq(judge.again), judged.eq(judge.done)
        else:
            wiring.connect(m, banks.scores, ranking.scores)
        return m

    def _add_judge(self, m: Module, banks: Banks, ranking: Ranking, fetches: Any) -> Judge:
        m.submodules.judge = judge = Judge(self._config, self._preload)
        wiring.connect(m, banks.scores, judge.scores)
        wiring.connect(m, banks.symbols, judge.symbols)
        wiring.connect(m, judge.passed, ranking.scores)
        m.d.comb += fetches.valid.eq(judge.fetches.valid), fetches.payload.eq(judge.fetches.payload)
        m.d.comb += judge.tagging.eq(self.tagging), judge.checksum.eq(self.checksum), self.ruling.eq(judge.ruling)
        m.d.comb += judge.restart.eq(ranking.clear), ranking.turned_away.eq(judge.turned_away)
        m.d.comb += judge.ranked.eq(ranking.index), judge.shortlist.eq(ranking.shortlist)
        m.d.comb += judge.o.ready.eq(self.o.ready)
        with m.If(judge.run):
            m.d.comb += self.o.valid.eq(judge.o.valid), self.o.payload.eq(judge.o.payload)
        return judge

    def _sweep(self, m: Module, sweeping: Value, probe: Probe, fetches: Any, beats: Any) -> tuple[Value, Value]:
        """Send the probe down the chain: once to be stored, once for each row of patterns, or as the judge asks."""
        config, extent, fetch = self._config, self.extent, fetches.payload
        address = Signal(range(config.depth), reset_less=True)
        m.d.sync += address.eq(Mux(sweeping, address + 1, Mux(self.store, extent.next_address, 0)))
        word, last = counter(m, "word", config.words, sweeping)
        at_end = address == extent.end_address
        bank = Mux(self.store, extent.next_bank, Mux(at_end, extent.end_bank, config.banks - 1))
        fields = {
            "address": Mux(fetches.valid, fetch.address, address),
            "bank": Mux(fetches.valid, fetch.bank, bank),
            "last": last & ~fetches.valid,
            "fetch": fetches.valid,
            "stored": fetch.stored,
            "lane": fetch.lane,
        }
        issue = Stage(m, "issue", **fields, word=Mux(fetches.valid, fetch.word, word))
        issue.flag(valid=sweeping | fetches.valid, ends=sweeping & last & (self.store | at_end))
        sent = issue.then("fetched").then("sent")
        to_write, to_read = (issue.then(f"to_{use}", WORD_LAG[use]).word for use in ("write", "read"))
        m.d.comb += probe.address.eq(Mux(self.store, to_write, to_read)), beats.payload.word.eq(probe.word)
        m.d.comb += [beats.payload[name].eq(getattr(sent, name)) for name in fields]
        m.d.comb += beats.valid.eq(sent.valid), beats.payload.write.eq(self.store)
        scored = sent.then("at_last_bank", config.banks - 1).then("scored", bank_latency(config))
        tagged = scored.then("tagged", TAG_LATENCY * config.verdict)
        return issue.ends, tagged.then("ranked").expect(chain_latency(config)).ends
