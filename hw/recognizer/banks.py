"""Equation (6): the stored codes, and their overlaps with the probe."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.coding import symbol_overlaps
from ...model.recognizer.config import Encoding, RecognizerConfig
from ..lib.pipeline import delayed, delayed_flag, tree_sum
from ..lib.ram import SinglePortRam
from .streams import beat_layout, flow
from .timing import bank_latency


def overlap(m: Module, probe: Value, stored: Value, encoding: Encoding) -> Value:
    """The ones that two symbols share, two cycles later. Only their levels and the turn between count."""
    turn_bits = encoding.orientations.bit_length() - 1
    spare = (1 << encoding.symbol_bits) - encoding.symbols
    table = np.pad(symbol_overlaps(encoding), (0, spare))[:: encoding.orientations].reshape(-1).tolist()
    key = delayed(m, Cat((stored - probe)[:turn_bits], stored[turn_bits:], probe[turn_bits:]))
    planes = (sum((ones >> bit & 1) << at for at, ones in enumerate(table)) for bit in range(max(table).bit_length()))
    return delayed(m, Cat(C(plane, len(table)).bit_select(key, 1) for plane in planes))


class Bank(wiring.Component):
    """Holds the patterns whose index leaves `number` when divided by the banks.

    Beats leave on `o` a cycle after they come, so no signal has to cross the chip, and the banks finish one
    after another, in the order of their patterns. `scores.payload` is zero between scores.
    """

    def __init__(self, config: RecognizerConfig, number: int) -> None:
        self._config, self._number = config, number
        beats = flow(beat_layout(config))
        super().__init__({"i": In(beats), "o": Out(beats), "scores": Out(flow(range(config.ones + 1)))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, coming, beat = self._config, self.i.payload, self.o.payload
        m.d.comb += beat.eq(delayed(m, coming)), self.o.valid.eq(delayed_flag(m, self.i.valid))
        m.submodules.ram = ram = SinglePortRam(depth=config.depth, width=config.word_bits)
        m.d.comb += [
            ram.address.eq(beat.address),
            ram.write_data.eq(beat.word),
            ram.write.eq(delayed_flag(m, self.i.valid & coming.write & (coming.bank == self._number))),
            ram.read.eq(delayed_flag(m, self.i.valid & ~coming.write)),
        ]

        # These delays of the word are the next banks' own registers, and synthesis merges them.
        words = (delayed(m, beat.word, 2), delayed(m, ram.read_data))
        lanes = ([word.word_select(lane, config.symbol_bits) for word in words] for lane in range(config.lanes))
        shared = tree_sum(m, [overlap(m, probe, stored, config) for probe, stored in lanes])

        before_sum = bank_latency(config) - 3
        scoring, last = delayed_flag(m, ram.read, before_sum), delayed(m, beat.last, before_sum)
        total, goes_on = Signal.like(self.scores.payload, reset_less=True), delayed_flag(m, scoring & ~last)
        m.d.sync += total.eq(Mux(goes_on, total, 0) + shared)
        scored = delayed_flag(m, ram.read & beat.last & (beat.bank >= self._number), before_sum + 1)
        m.d.sync += self.scores.valid.eq(scored), self.scores.payload.eq(Mux(scored, total, 0))
        return m


class Banks(wiring.Component):
    """All the banks in a chain. `scores` come in the order of the patterns."""

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        super().__init__({"i": In(flow(beat_layout(config))), "scores": Out(flow(range(config.ones + 1)))})

    def elaborate(self, platform: Any) -> Module:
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
