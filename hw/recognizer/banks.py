"""Equation (6): the stored codes, and their overlaps with the probe."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np
from amaranth import C, Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.arrays import Levels
from ...model.recognizer.coding import symbol_overlaps
from ...model.recognizer.config import Encoding, RecognizerConfig
from ..lib.pipeline import flow
from ..lib.ram import SinglePortRam
from ..lib.stage import Stage, tree_sum
from .streams import beat_layout
from .timing import WORD_LAG, bank_latency


def overlaps(stage: Stage, encoding: Encoding) -> Stage:
    """The `ones` that each symbol of `probe` shares with `stored`. Only their levels and the angle between count."""
    angle_bits = encoding.orientations.bit_length() - 1
    spare = (1 << encoding.symbol_bits) - encoding.symbols
    table = np.pad(symbol_overlaps(encoding), (0, spare))[:: encoding.orientations].reshape(-1).tolist()
    planes = [sum((ones >> bit & 1) << at for at, ones in enumerate(table)) for bit in range(max(table).bit_length())]
    pairs = zip(stage.probe, stage.stored, strict=True)
    keyed = stage.then("keyed", keys=[Cat((b - a)[:angle_bits], b[angle_bits:], a[angle_bits:]) for a, b in pairs])
    ones = [Cat(C(plane, len(table)).bit_select(key, 1) for plane in planes) for key in keyed.keys]
    return keyed.then("looked_up", ones=ones)


def packed(codes: Levels, config: RecognizerConfig) -> list[int]:
    """The words of a bank that holds these codes."""
    words = np.pad(codes, ((0, 0), (0, -config.hypercolumns % config.lanes))).reshape(-1, config.lanes)
    return [sum(symbol << lane * config.symbol_bits for lane, symbol in enumerate(word)) for word in words.tolist()]


class Bank(wiring.Component):
    """Holds the patterns whose index leaves `number` when divided by the banks, and scores them against the probe.

    A beat, which is one word of the probe, leaves on `o` a cycle after it comes. So no signal has to cross the chip,
    and the banks finish in the order of their patterns. `scores.payload` is zero between scores. A fetched symbol
    follows its beat down the chain, from `earlier` to `symbols`.
    """

    def __init__(self, config: RecognizerConfig, number: int, init: Sequence[int]) -> None:
        self._config, self._number, self._init = config, number, init
        beats = flow(beat_layout(config))
        symbols = {"earlier": In(config.symbol_bits), "symbols": Out(flow(config.symbol_bits))}
        super().__init__({"i": In(beats), "o": Out(beats), "scores": Out(flow(range(config.ones + 1))), **symbols})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, beat, word = self._config, self.i.payload, self.i.payload.word
        symbols = data.ArrayLayout(config.symbol_bits, config.lanes)
        coming = Stage(m, "coming", beat=beat).flag(valid=self.i.valid, read=self.i.valid & ~beat.write)
        addressed = coming.flag(write=self.i.valid & beat.write & (beat.bank == self._number)).then("addressed")
        addressed.expect(WORD_LAG["write"])
        beat = addressed.beat
        m.submodules.ram = ram = SinglePortRam(depth=config.depth, width=config.word_bits, init=self._init)
        m.d.comb += self.o.payload.eq(beat), self.o.valid.eq(addressed.valid), ram.address.eq(beat.address)
        m.d.comb += ram.write_data.eq(word), ram.write.eq(addressed.write), ram.read.eq(addressed.read)

        addressed.put(last=beat.last)
        addressed.flag(scores=addressed.read & beat.last & (beat.bank >= self._number))
        arrived = addressed.then("fetched").put(stored=symbols(ram.read_data)).then("arrived")
        looked_up = overlaps(arrived.expect(WORD_LAG["read"]).put(probe=symbols(word)), config)
        added = tree_sum(looked_up, "added", looked_up.ones)

        summed = added.flag(goes_on=added.read & ~added.last).then("summed")
        total = Signal.like(self.scores.payload, reset_less=True)
        m.d.sync += total.eq(Mux(summed.goes_on, total, 0) + added.total)
        m.d.sync += self.scores.payload.eq(Mux(summed.scores, total, 0))
        m.d.comb += self.scores.valid.eq(summed.then("scored").expect(bank_latency(config)).scores)
        if config.verdict:
            addressed.put(lane=beat.lane, ours=beat.stored & (beat.bank == self._number))
            addressed.flag(fetch=addressed.valid & beat.fetch)
            self._pick(m, arrived)
        return m

    def _pick(self, m: Module, arrived: Stage) -> None:
        picked = arrived.then("picked", symbol=arrived.stored[arrived.lane], probes=arrived.probe[arrived.lane])
        earlier = self.earlier if self._number else picked.probes
        m.d.sync += self.symbols.payload.eq(Mux(picked.ours, picked.symbol, earlier))
        m.d.sync += self.symbols.valid.eq(picked.fetch)


class Banks(wiring.Component):
    """All the banks in a chain. `scores` come in the order of the patterns."""

    def __init__(self, config: RecognizerConfig, codes: Levels | None = None) -> None:
        self._config = config
        self._codes = np.zeros((0, config.hypercolumns), np.uint8) if codes is None else codes
        outputs = {"scores": Out(flow(range(config.ones + 1))), "symbols": Out(flow(config.symbol_bits))}
        super().__init__({"i": In(flow(beat_layout(config))), **outputs})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        banks = [Bank(config, at, packed(self._codes[at :: config.banks], config)) for at in range(config.banks)]
        source = wiring.flipped(self.i)
        for number, bank in enumerate(banks):
            m.submodules[f"bank{number}"] = bank
            wiring.connect(m, source, bank.i)
            source = bank.o
        m.d.comb += [later.earlier.eq(bank.symbols.payload) for bank, later in pairwise(banks)]
        wiring.connect(m, banks[-1].symbols, wiring.flipped(self.symbols))
        m.d.sync += self.scores.valid.eq(Cat(bank.scores.valid for bank in banks).any())
        m.d.sync += self.scores.payload.eq(reduce(or_, (bank.scores.payload for bank in banks)))
        return m
