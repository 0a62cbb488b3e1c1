"""Equation (1): the Gabor bank and the normalisation."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...model.recognizer.config import ACTIVITY_BITS, Encoding
from ...model.recognizer.mapping import BRIGHTNESS_SHIFT, COEFFICIENT_BITS, gabor_bank, norm_floor
from ..lib.pipeline import counter, delayed, flow
from ..lib.ram import DualPortRam
from ..lib.stage import Stage
from .streams import ACTIVITY, pair_layout, sums_layout


def coefficients_layout(encoding: Encoding) -> data.ArrayLayout:
    return data.ArrayLayout(signed(COEFFICIENT_BITS + 1), encoding.filters)


class GaborBank(wiring.Component):
    """Applies every filter to a window, a pair of pixels a cycle, with one multiplier each. The sums take 4 more."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(pair_layout(encoding))), "o": Out(flow(sums_layout(encoding)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pair, layout = self.i.payload, coefficients_layout(self._encoding)
        taps = self._encoding.side**2 // 2
        upper_half = gabor_bank(self._encoding).reshape(layout.length, -1).T[:taps].tolist()
        words = [layout.const(tap).as_bits() for tap in upper_half]
        m.submodules.coefficients = rom = DualPortRam(depth=taps, width=layout.size, init=words)
        m.d.comb += rom.reads(pair.tap, self.i.valid)

        given = Stage(m, "given", first=pair.tap == 0, difference=pair.near - pair.far, light=pair.near + pair.far)
        fetched = given.flag(ends=self.i.valid & (pair.tap == taps - 1)).then("fetched")
        factors = fetched.then("factors", size=abs(fetched.difference), coefficients=list(layout(rom.read_data)))
        multiplied = factors.then("multiplied", products=[factors.difference * each for each in factors.coefficients])

        sums = self.o.payload
        outputs = [sums.contrast, sums.brightness, *sums.responses]
        for output, term in zip(outputs, [multiplied.size, multiplied.light, *multiplied.products], strict=True):
            total = Signal.like(output, reset_less=True)
            m.d.sync += total.eq(Mux(multiplied.first, 0, total) + term)
            m.d.comb += output.eq(total)
        m.d.comb += self.o.valid.eq(multiplied.then("summed").ends)
        return m


def fraction(stage: Stage, divisor: Value) -> Stage:
    """The first bits of the `quotient` of `remainder` by `divisor`, a bit a stage. `divisor` must hold meanwhile."""
    for bit in range(ACTIVITY_BITS):
        doubled = stage.remainder << 1
        trial = doubled - divisor
        remainder, quotient = Mux(trial[-1], doubled, trial), Cat(~trial[-1], stage.quotient if bit else Cat())
        stage = stage.then(f"divided{bit}", remainder=remainder[: len(divisor)], quotient=quotient)
    return stage


class Normaliser(wiring.Component):
    """Divides a window's responses by its contrast, to give activities. They share one divider, a cycle apart."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(sums_layout(encoding))), "o": Out(flow(ACTIVITY))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sums = self.i.payload
        queue = Signal.like(sums.responses, reset_less=True)
        m.d.sync += queue.eq(Mux(self.i.valid, sums.responses, queue.as_value() >> len(queue[0])))
        norm = Signal(len(sums.contrast) + 1, reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += norm.eq(sums.contrast + sums.brightness[BRIGHTNESS_SHIFT:])
        divisor = delayed(m, (norm + norm_floor(self._encoding))[: len(norm)]).shift_left(COEFFICIENT_BITS)

        queued = Stage(m, "given").flag(starts=self.i.valid).then("queued")
        divided = fraction(queued.then("split", remainder=abs(queue[0]), negative=queue[0] < 0), divisor)
        activity = Mux(divided.negative, -divided.quotient, divided.quotient)
        m.d.comb += self.o.payload.eq(divided.then("signed", activity=activity).activity)

        _, last = counter(m, "filter", self._encoding.filters, self.o.valid)
        with m.If(last):
            m.d.sync += self.o.valid.eq(0)
        with m.If(divided.starts):
            m.d.sync += self.o.valid.eq(1)
        return m
