"""Equation (6): the stored codes, and their overlaps with the probe."""

from functools import reduce
from operator import or_

import numpy as np
from amaranth import C, Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.coding import symbol_overlaps
from ...model.recognizer.config import Encoding, RecognizerConfig
from ..lib.pipeline import flow
from ..lib.ram import SinglePortRam
from ..lib.stage import Stage, tree_sum
from .streams import beat_layout
from .timing import bank_latency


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


class Bank(wiring.Component):
    """Holds the patterns whose index leaves `number` when divided by the banks, and scores them against the probe.

    A beat, which is one word of the probe, leaves on `o` a cycle after it comes. So no signal has to cross the chip,
    and the banks finish in the order of their patterns. `scores.payload` is zero between scores.
    """

    def __init__(self, config: RecognizerConfig, number: int) -> None:
        self._config, self._number = config, number
        beats = flow(beat_layout(config))
        super().__init__({"i": In(beats), "o": Out(beats), "scores": Out(flow(range(config.ones + 1)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, beat = self._config, self.i.payload
        symbols = data.ArrayLayout(config.symbol_bits, config.lanes)
        coming = Stage(m, "coming", beat=beat).flag(valid=self.i.valid, read=self.i.valid & ~beat.write)
        addressed = coming.flag(write=self.i.valid & beat.write & (beat.bank == self._number)).then("addressed")
        beat = addressed.beat
        m.submodules.ram = ram = SinglePortRam(depth=config.depth, width=config.word_bits)
        m.d.comb += self.o.payload.eq(beat), self.o.valid.eq(addressed.valid), ram.address.eq(beat.address)
        m.d.comb += ram.write_data.eq(beat.word), ram.write.eq(addressed.write), ram.read.eq(addressed.read)

        # The registers that carry the probe are the next banks' own, and synthesis merges them.
        addressed.put(probe=symbols(beat.word), last=beat.last)
        addressed.flag(scores=addressed.read & beat.last & (beat.bank >= self._number))
        looked_up = overlaps(addressed.then("fetched").put(stored=symbols(ram.read_data)).then("arrived"), config)
        added = tree_sum(looked_up, "added", looked_up.ones)

        summed = added.flag(goes_on=added.read & ~added.last).then("summed")
        total = Signal.like(self.scores.payload, reset_less=True)
        m.d.sync += total.eq(Mux(summed.goes_on, total, 0) + added.total)
        m.d.sync += self.scores.payload.eq(Mux(summed.scores, total, 0))
        m.d.comb += self.scores.valid.eq(summed.then("scored").expect(bank_latency(config)).scores)
        return m


class Banks(wiring.Component):
    """All the banks in a chain. `scores` come in the order of the patterns."""

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        super().__init__({"i": In(flow(beat_layout(config))), "scores": Out(flow(range(config.ones + 1)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        banks = [Bank(self._config, number) for number in range(self._config.banks)]
        source = wiring.flipped(self.i)
        for number, bank in enumerate(banks):
            m.submodules[f"bank{number}"] = bank
            wiring.connect(m, source, bank.i)
            source = bank.o
        m.d.sync += self.scores.valid.eq(Cat(bank.scores.valid for bank in banks).any())
        m.d.sync += self.scores.payload.eq(reduce(or_, (bank.scores.payload for bank in banks)))
        return m
