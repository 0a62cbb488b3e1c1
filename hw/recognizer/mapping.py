"""Equation (1): the Gabor bank and the normalisation."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.config import ACTIVITY_BITS, Encoding
from ...model.recognizer.mapping import BRIGHTNESS_SHIFT, COEFFICIENT_BITS, gabor_bank, norm_floor
from ..lib.pipeline import counter, delayed, delayed_flag
from ..lib.ram import DualPortRam
from .streams import ACTIVITY, flow, pair_layout, sums_layout


def coefficients_layout(encoding: Encoding) -> data.ArrayLayout:
    return data.ArrayLayout(signed(COEFFICIENT_BITS + 1), encoding.filters)


class GaborBank(wiring.Component):
    """One multiplier a filter, and one pair of pixels a cycle. The sums follow the last pair by 4 cycles."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(pair_layout(encoding))), "o": Out(flow(sums_layout(encoding)))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pair, layout = self.i.payload, coefficients_layout(self._encoding)
        taps = self._encoding.side**2 // 2
        upper_half = gabor_bank(self._encoding).reshape(layout.length, -1).T[:taps].tolist()
        words = [layout.const(tap).as_bits() for tap in upper_half]
        m.submodules.coefficients = rom = DualPortRam(depth=taps, width=layout.size, init=words)
        m.d.comb += rom.read.eq(self.i.valid), rom.read_address.eq(pair.tap)

        first = delayed(m, pair.tap == 0, 3)

        def accumulate(output: Value, term: Value) -> None:
            total = Signal.like(output, reset_less=True)
            m.d.sync += total.eq(Mux(first, 0, total) + term)
            m.d.comb += output.eq(total)

        difference = delayed(m, pair.near - pair.far)
        accumulate(self.o.payload.contrast, delayed(m, abs(difference), 2))
        difference = delayed(m, difference)
        for response, coefficient in zip(self.o.payload.responses, layout(rom.read_data), strict=True):
            accumulate(response, delayed(m, difference * delayed(m, coefficient)))
        accumulate(self.o.payload.brightness, delayed(m, pair.near + pair.far, 3))
        m.d.comb += self.o.valid.eq(delayed_flag(m, self.i.valid & (pair.tap == taps - 1), 4))
        return m


def fraction(m: Module, dividend: Value, divisor: Value) -> Value:
    """The first bits of a quotient below one, a bit a cycle, in a pipeline. `divisor` must hold meanwhile."""
    remainder, bits = dividend, Cat()
    for _ in range(ACTIVITY_BITS):
        trial = (remainder << 1) - divisor
        remainder = delayed(m, Mux(trial[-1], remainder << 1, trial)[: len(divisor)])
        bits = delayed(m, Cat(~trial[-1], bits))
    return bits


class Normaliser(wiring.Component):
    """A window's responses file through one divider, a cycle apart."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(sums_layout(encoding))), "o": Out(flow(ACTIVITY))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sums = self.i.payload
        queue = Signal.like(sums.responses, reset_less=True)
        m.d.sync += queue.eq(Mux(self.i.valid, sums.responses, queue.as_value() >> len(queue[0])))
        norm = Signal(len(sums.contrast) + 1, reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += norm.eq(sums.contrast + sums.brightness[BRIGHTNESS_SHIFT:])
        divisor = delayed(m, (norm + norm_floor(self._encoding))[: len(norm)]).shift_left(COEFFICIENT_BITS)

        quotient = fraction(m, delayed(m, abs(queue[0])), divisor)
        negative = delayed(m, queue[0] < 0, ACTIVITY_BITS + 1)
        m.d.comb += self.o.payload.eq(delayed(m, Mux(negative, -quotient, quotient)))

        _, last = counter(m, self._encoding.filters, self.o.valid)
        with m.If(last):
            m.d.sync += self.o.valid.eq(0)
        with m.If(delayed_flag(m, self.i.valid, ACTIVITY_BITS + 2)):
            m.d.sync += self.o.valid.eq(1)
        return m
