"""One row of one plane under the learning rule: equations (5) and (6), for all patterns at once."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import delayed, held, tree_latency, tree_sum
from ...lib.ram import DualPortRam


def _fours(bits: Value) -> list[Value]:
    return [bits[at : at + 4] for at in range(0, len(bits), 4)]


def _count_ones(m: Module, bits: Value) -> Value:
    return tree_sum(m, [delayed(m, sum(four[1:], four[0])[:3]) for four in _fours(bits)])


def weight_stage(config: MemoryConfig) -> int:
    """Cycles from a column's read to its new weight: read, compare, count, subtract, add."""
    return 2 + 1 + tree_latency(-(-config.capacity // 4)) + 2


def control_layout(config: MemoryConfig) -> data.StructLayout:
    """What the learner tells every plane's row, each field timed for the stage that uses it."""
    return data.StructLayout(
        {
            "begin": 1,  # `early` is the row's own column
            "count": 1,  # the own column, in which all agree, has been counted
            "read_pixel": range(config.pixels),  # three cycles before `weight`
            "diagonal": 1,  # one cycle before `weight`
            "valid": 1,  # with `weight`, as is `write_pixel`
            "write_pixel": range(config.pixels),
            "balance": 1,  # one cycle after the last `weight`
            "judge": 1,  # two cycles after that
            "at_limit": 1,
        }
    )


class Row(wiring.Component):
    """Each pass over the columns adds one iteration to the row and measures its M margins anew.

    New weights go to the spare half of a buffer, which becomes the row only if none overflowed. Once the row has
    stopped, a pass just plays it on `weight`. `early` is a column as read; `late` is it again, with `weight`.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__(
            {
                "control": In(control_layout(config)),
                "margin": In(config.margin_bits),
                "used": In(config.capacity),
                "early": In(config.capacity),
                "late": In(config.capacity),
                "weight": Out(signed(config.weight_bits)),
                "running": Out(1),
                "advanced": Out(1),
                "overflow": Out(1),
                "not_converged": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, control = self._config, self.control
        own, weak = Signal(config.capacity, reset_less=True), Signal(config.capacity, reset_less=True)
        bank, blank, spilt = Signal(), Signal(), Signal()
        m.submodules.buffer = buffer = DualPortRam(depth=2 * config.pixels, width=config.weight_bits)

        # Σ weak ξi ξj is twice the weak patterns that agree, less all the weak ones.
        agreeing = _count_ones(m, delayed(m, weak & ~(own ^ self.early)))
        all_weak = held(m, agreeing, control.count, 1, 2)
        change = delayed(m, Cat(0, agreeing) - all_weak)
        old = delayed(m, Mux(blank, 0, buffer.read_data)).as_signed()
        new = delayed(m, Mux(control.diagonal, 0, old + change))
        with m.If(delayed(m, control.valid & ((new > config.weight_limit) | (new < -config.weight_limit)))):
            m.d.sync += spilt.eq(1)
        m.d.comb += [
            self.weight.eq(new),
            buffer.read.eq(1),
            buffer.read_address.eq(Cat(bank, control.read_pixel)),
            buffer.write.eq(control.valid),
            buffer.write_address.eq(Cat(~bank, control.write_pixel)),
            buffer.write_data.eq(new),
        ]

        short = self._short_of_margin(m, own) & self.used
        m.d.sync += self.advanced.eq(0)
        with m.If(control.begin):
            m.d.sync += own.eq(self.early), weak.eq(self.used), blank.eq(1), spilt.eq(0), self.running.eq(1)
        with m.Elif(control.judge & self.running):
            m.d.sync += weak.eq(Mux(spilt | control.at_limit, 0, short))
            m.d.sync += self.running.eq(short.any() & ~spilt & ~control.at_limit)
            with m.If(spilt):
                m.d.sync += self.overflow.eq(1)
            with m.Else():
                m.d.sync += bank.eq(~bank), blank.eq(0), self.advanced.eq(1)
                with m.If(control.at_limit & short.any()):
                    m.d.sync += self.not_converged.eq(1)
        return m

    def _short_of_margin(self, m: Module, own: Value) -> Value:
        """With T the sum of all weights and P the sum of those whose bits agree, a margin is 2P - T.

        So a pattern needs only an adder with an enable. A last beat takes ceil((D + T) / 2) from every P.
        """
        control = self.control
        shape = signed(max(self._config.margin_bits, self._config.margin_bound.bit_length()) + 2)
        clear = delayed(m, control.begin | control.judge & self.running)
        bar, operand = Signal(shape, reset_less=True), Signal(shape, reset_less=True)
        with m.If(clear):
            m.d.sync += bar.eq(self.margin - 1)
        with m.Elif(control.valid):
            m.d.sync += bar.eq(bar + self.weight)
        m.d.sync += operand.eq(Mux(control.balance, ~(bar >> 1), self.weight))

        signs = []
        for enable in delayed(m, Mux(control.valid, ~(own ^ self.late), control.balance.replicate(len(own)))):
            total = Signal(signed(shape.width - 1), reset_less=True)
            with m.If(clear):
                m.d.sync += total.eq(0)
            with m.Else():
                # As logic, the enable fits the adder's own look-up tables. As a flip-flop's enable, it would
                # keep each iCE40 tile to one sum, and the chip could not be placed.
                m.d.sync += total.eq(total ^ ((total ^ (total + operand)) & enable.replicate(len(total))))
            signs.append(total[-1])
        return Cat(signs)
