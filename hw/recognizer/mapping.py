"""Equation (1): the Gabor bank and the normalisation."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.config import ACTIVITY_BITS, Encoding
from ...model.recognizer.mapping import BRIGHTNESS_SHIFT, COEFFICIENT_LIMIT, gabor_bank, norm_floor
from ..pipeline import counter, delayed, delayed_flag
from ..ram import DualPortRam
from .streams import ACTIVITY, flow, pair_layout, sums_layout


def coefficients_layout(encoding: Encoding) -> data.ArrayLayout:
    return data.ArrayLayout(signed(COEFFICIENT_LIMIT.bit_length() + 1), encoding.filters)


class GaborBank(wiring.Component):
    """One multiplier for each filter, and one pair of pixels a cycle. The sums follow the last pair by 4 cycles."""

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

        difference = delayed(m, pair.near - pair.far, 2)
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
    """A window's responses circle twice: once to find the strongest, and once through the divider."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(sums_layout(encoding))), "o": Out(flow(ACTIVITY))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        filters, sums = self._encoding.filters, self.i.payload
        circle = Signal.like(sums.responses, reset_less=True)
        width = len(circle[0])
        m.d.sync += circle.eq(Mux(self.i.valid, sums.responses, circle.as_value().rotate_right(width)))
        magnitude = delayed(m, abs(circle[0])[: width - 1])

        peak = Signal.like(magnitude, reset_less=True)
        with m.If(delayed_flag(m, self.i.valid)):
            m.d.sync += peak.eq(0)
        with m.Elif(magnitude > peak):
            m.d.sync += peak.eq(magnitude)
        light = Signal(len(sums.brightness) - BRIGHTNESS_SHIFT + 1, reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += light.eq(sums.brightness[BRIGHTNESS_SHIFT:] + norm_floor(self._encoding))

        quotient = fraction(m, delayed(m, magnitude), delayed(m, peak + light))
        negative = delayed(m, circle[0] < 0, (ACTIVITY_BITS + 2) % filters)  # the circle repeats itself
        m.d.comb += self.o.payload.eq(delayed(m, Mux(negative, -quotient, quotient)))

        _, last = counter(m, filters, self.o.valid)
        with m.If(last):
            m.d.sync += self.o.valid.eq(0)
        with m.If(delayed_flag(m, self.i.valid, filters + ACTIVITY_BITS + 3)):
            m.d.sync += self.o.valid.eq(1)
        return m
