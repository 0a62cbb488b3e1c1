"""One row of one plane under the learning rule: equations (5) and (6), for all patterns at once."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import delayed, flags, tree_latency
from ...lib.ram import DualPortRam
from ...lib.stage import Stage, tree_sum


def _count_ones(stage: Stage, bits: Value) -> Value:
    fours = [sum(bits[at + 1 : at + 4], bits[at])[:3] for at in range(0, len(bits), 4)]
    stage = stage.then("in_fours", ones=fours)
    return tree_sum(stage, "count", stage.ones).total


def weight_latency(config: MemoryConfig) -> int:
    """Cycles from a column's read to its new weight: read, compare, count, subtract, add."""
    return 2 + 1 + tree_latency(-(-config.capacity // 4)) + 2


class PassStages:
    """The stages through which a column goes. The learner and the rows each make them, and so agree on the cycles."""

    def __init__(self, m: Module, config: MemoryConfig) -> None:
        self.issue = Stage(m, "issue")
        self.read = self.issue.then("read")
        self.compared = self.read.then("compared")
        self.addressed = self.compared.then("addressed", tree_latency(-(-config.capacity // 4)))  # the row's buffer
        self.counted = self.addressed.then("counted")
        self.subtracted = self.counted.then("subtracted")
        self.added = self.subtracted.then("added").expect(weight_latency(config))
        self.balanced = self.added.then("balanced")
        self.checked = self.balanced.then("last_operand").then("checked")


def control_layout(config: MemoryConfig) -> data.StructLayout:
    """What the learner tells every plane's row. Each field comes in the stage named beside it."""
    fields = {
        "begin": 1,  # read: `early` is the row's own column
        "read_pixel": range(config.pixels),  # addressed
        "count": 1,  # counted: this is the own column, in which all patterns agree
        "diagonal": 1,  # subtracted
        "valid": 1,  # added
        "write_pixel": range(config.pixels),  # added
        "balance": 1,  # balanced: the pass has ended
        "check": 1,  # checked: the margins' signs are known
        "at_limit": 1,
    }
    return data.StructLayout(fields)


class Row(wiring.Component):
    """Each pass over the columns adds one iteration to the row and measures its M margins anew.

    New weights go to the spare half of a buffer, which becomes the row only if none overflowed. Once the row has
    stopped, a pass just plays it on `weight`. `early` is a column as read; `late` is it again, with `weight`.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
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
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, control = self._config, self.control
        own = Signal(config.capacity, reset_less=True)
        weak = Signal(config.capacity, reset_less=True)
        bank, blank, spilt = flags("bank", "blank", "spilt")
        m.submodules.buffer = buffer = DualPortRam(depth=2 * config.pixels, width=config.weight_bits)

        # Σ weak ξi ξj is twice the weak patterns that agree, less all the weak ones.
        stages, all_weak = PassStages(m, config), Signal(range(config.capacity + 1), reset_less=True, name="all_weak")
        stages.read.put(agree=weak & ~(own ^ self.early))
        counted = stages.counted.put(agreeing=_count_ones(stages.compared, stages.compared.agree))
        with m.If(control.count):
            m.d.sync += all_weak.eq(counted.agreeing)
        counted.put(change=Cat(0, counted.agreeing) - all_weak, old=Mux(blank, 0, buffer.read_data).as_signed())
        stages.subtracted.put(weight=Mux(control.diagonal, 0, stages.subtracted.old + stages.subtracted.change))
        new = stages.added.weight
        too_large = delayed(m, control.valid & ((new > config.weight_limit) | (new < -config.weight_limit)))
        with m.If(too_large):
            m.d.sync += spilt.eq(1)
        m.d.comb += self.weight.eq(new), buffer.reads(Cat(bank, control.read_pixel))
        m.d.comb += buffer.writes(Cat(~bank, control.write_pixel), new, control.valid)

        short = self._short_of_margin(m, own) & self.used
        m.d.sync += self.advanced.eq(0)
        with m.If(control.begin):
            m.d.sync += own.eq(self.early), weak.eq(self.used), blank.eq(1), spilt.eq(0), self.running.eq(1)
        with m.Elif(control.check & self.running):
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

        So a pattern needs only an adder with an enable. A last addition takes ceil((D + T) / 2) from every P.
        """
        control = self.control
        shape = signed(max(self._config.margin_bits, self._config.margin_bound.bit_length()) + 2)
        clear = delayed(m, control.begin | control.check & self.running)
        bar, operand = Signal(shape, reset_less=True, name="bar"), Signal(shape, reset_less=True, name="operand")
        with m.If(clear):
            m.d.sync += bar.eq(self.margin - 1)
        with m.Elif(control.valid):
            m.d.sync += bar.eq(bar + self.weight)
        m.d.sync += operand.eq(Mux(control.balance, ~(bar >> 1), self.weight))

        signs = []
        enables = delayed(m, Mux(control.valid, ~(own ^ self.late), control.balance.replicate(len(own))))
        for enable in enables:
            total = Signal(signed(shape.width - 1), reset_less=True)
            with m.If(clear):
                m.d.sync += total.eq(0)
            with m.Else():
                # As logic, the enable fits the adder's own look-up tables. As a flip-flop's enable, it would
                # keep each iCE40 tile to one sum, and the chip could not be placed.
                m.d.sync += total.eq(total ^ ((total ^ (total + operand)) & enable.replicate(len(total))))
            signs.append(total[-1])
        return Cat(signs)
