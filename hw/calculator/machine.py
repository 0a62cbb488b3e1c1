"""The calculator itself: one adder, a ROM of instructions and a RAM of numbers."""

from typing import Any

from amaranth import Array, Cat, EnableInserter, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import add_with_carry, delayed, flags, inverted_if
from ..lib.ram import DualPortRam
from ..lib.stage import Stage
from .instructions import READ_AHEAD, Binary, Group, Plain, When, instruction_layout, step_cycles
from .terms import Cell


def _layout(cells: dict[str, Cell]) -> data.StructLayout:
    return data.StructLayout({name: Shape(cell.bits - (cell.low >= 0), cell.low < 0) for name, cell in cells.items()})


class Reader(wiring.Component):
    """Fetches each instruction and its operand. After a `jump`, the instructions under way are not `valid`."""

    def __init__(self, binary: Binary) -> None:
        self._binary = binary
        bits = binary.address_bits
        ports = {
            "advance": In(1),
            "jump": In(1),
            "address": In(bits + 2),  # of the jump, or of the write
            "write": In(1),
            "value": In(binary.word_bits),
            "index": In(bits),
            "inputs": In(_layout(binary.inputs)),
            "valid": Out(1),
            "instruction": Out(instruction_layout(bits)),
            "operand": Out(signed(max([binary.word_bits, *(cell.bits for cell in binary.inputs.values())]))),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, binary, layout = Module(), self._binary, self.instruction.shape()
        m.submodules.rom = rom = DualPortRam(depth=len(binary.words), width=layout.size, init=binary.words)
        m.submodules.ram = ram = DualPortRam(depth=len(binary.contents), width=binary.word_bits, init=binary.contents)
        place = Signal(range(len(binary.words)))
        live = Signal(1 + READ_AHEAD)
        with m.If(self.advance):
            m.d.sync += place.eq(Mux(self.jump, self.address, place + 1)), live.eq(Mux(self.jump, 0, Cat(1, live)))

        m.submodules.stages = EnableInserter(self.advance)(stages := Module())
        issued = Stage(stages, "fetched", word=layout(rom.read_data)).then("issued")
        word, ports = issued.word, [self.inputs[name] for name in binary.inputs] or [0]
        address = (word.address + Mux(word.indexed & (word.group != Group.JUMP), self.index, 0))[: len(word.address)]
        low = max(2, (len(ports) - 1).bit_length() // 2 + 1)
        groups = [Array(ports[at : at + (1 << low)])[word.address[:low]] for at in range(0, len(ports), 1 << low)]
        read = issued.then("read", instruction=Cat(address, word.as_value()[len(address) :]), ports=groups)
        m.d.comb += rom.reads(place, self.advance), ram.reads(address, self.advance)
        m.d.comb += ram.writes(self.address, self.value, self.write)
        port = Array(read.ports)[self.instruction.address[low:][: (len(groups) - 1).bit_length()]]
        m.d.comb += self.valid.eq(live[-1] & ~self.jump), self.instruction.eq(read.instruction)
        m.d.comb += self.operand.eq(Mux(self.instruction.port, port, ram.read_data.as_signed()))
        return m


class Calculator(wiring.Component):
    """Runs `binary` once, from reset, while `run` is high. A bit of `written` pulses with each new value of an output.

    An instruction takes a cycle, except that products and quotients take one for each bit, and jumps a few.
    """

    def __init__(self, binary: Binary) -> None:
        self._binary = binary
        ports = {
            "run": In(1),
            "hold": In(1),
            "inputs": In(_layout(binary.inputs)),
            "outputs": Out(_layout(binary.outputs)),
            "written": Out(data.StructLayout(dict.fromkeys(binary.outputs, 1))),
            "index": Out(binary.address_bits),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, binary = Module(), self._binary
        m.submodules.reader = reader = Reader(binary)
        accumulator = Signal(signed(binary.accumulator_bits), reset_less=True)
        operand = Signal.like(reader.operand, reset_less=True)
        address = Signal.like(reader.address, reset_less=True)
        plain = Signal(len(Plain))  # the acting instruction, with a bit for each `Plain`
        jumps = Signal(3)  # and its `When`
        busy, word = Signal(init=1, name="busy"), reader.instruction
        with m.If(~busy):
            m.d.sync += operand.eq(reader.operand), address.eq(Cat(word.address, word.port, word.indexed))
            m.d.sync += plain.eq(Mux(reader.valid & (word.group == Group.PLAIN), 1 << word.variant, 0))
            m.d.sync += jumps.eq(Mux(reader.valid & (word.group == Group.JUMP), word.variant, 0))
        m.d.comb += [
            reader.advance.eq(~busy),
            reader.jump.eq(Mux(accumulator[-1], jumps[0], jumps[1])),
            reader.address.eq(address),
            reader.write.eq(plain[Plain.STORE] & ~address[-2]),
            reader.value.eq(accumulator),
            reader.index.eq(self.index),
            reader.inputs.eq(self.inputs),
        ]
        with m.If(plain[Plain.INDEX]):
            m.d.sync += self.index.eq(accumulator)
        chosen = address[: (len(binary.outputs) - 1).bit_length()]
        for name, cell in binary.outputs.items():
            writing = plain[Plain.STORE] & address[-2] & (chosen == cell.address)
            m.d.sync += self.written[name].eq(writing)
            with m.If(writing):
                m.d.sync += self.outputs[name].eq(accumulator)

        self._compute(m, reader, accumulator, operand, busy, jumps[2])
        with m.If(Mux(accumulator[-1], plain[Plain.AT_LEAST_ZERO], plain[Plain.AT_MOST_ZERO])):
            m.d.sync += accumulator.eq(0)
        return m

    def _compute(self, m: Module, reader: Any, accumulator: Signal, operand: Value, busy: Signal, waits: Value) -> None:
        """Products and quotients go from the top bit down: each step doubles the accumulator, and adds the operand.

        A quotient's step subtracts it where the remainder is not negative, so nothing is ever restored.
        """
        lengths, word, sign = self._binary.lengths, reader.instruction, accumulator[-1]
        keep, add, subtract, double, divide, finish = flags("keep", "add", "subtract", "double", "divide", "finish")
        stepped, starting, quotient = flags("stepped", "starting", "quotient")
        length = Signal(range(len(lengths)), reset_less=True)
        left = Signal(range(step_cycles(Group.DIVIDE, lengths[-1])), reset_less=True)

        # The first factor or the dividend leaves this register at the top, while the quotient enters below.
        serial = Signal(lengths[-1], reset_less=True)
        ends = Cat(length == lengths.index(at + 1) if at + 1 in lengths else 0 for at in range(len(serial)))
        shifted = Cat(delayed(m, divide) & ~sign, serial & ~ends)
        top = Array(serial[steps - 1] for steps in lengths)[length]
        m.d.sync += serial.eq(Mux(starting, accumulator, shifted))
        doubled = Cat(delayed(m, top & quotient), accumulator)
        first = Mux(keep, accumulator.as_unsigned(), 0) | Mux(double, doubled, 0) | Mux(finish, Cat(~sign, serial), 0)
        negate = subtract | divide & ~sign
        second = inverted_if(Mux(add, operand, 0).as_signed(), negate)
        m.d.sync += accumulator.eq(add_with_carry(first[: len(accumulator)], second, negate))

        with m.If(~busy):
            op = Mux(reader.valid & (word.group == Group.PLAIN), word.variant, Plain.NOTHING)
            long = reader.valid & word.group.matches(Group.MULTIPLY, Group.DIVIDE)
            pauses = reader.valid & (word.group == Group.JUMP) & (word.variant == When.RELEASED)
            m.d.sync += keep.eq((op != Plain.LOAD) & ~long), subtract.eq(op == Plain.SUBTRACT)
            m.d.sync += add.eq(op.matches(Plain.LOAD, Plain.ADD, Plain.SUBTRACT)), double.eq(0), finish.eq(0)
            m.d.sync += busy.eq(long | pauses), stepped.eq(long), starting.eq(long), length.eq(word.variant)
            m.d.sync += quotient.eq(word.group == Group.DIVIDE)
        with m.Elif(starting):
            m.d.sync += starting.eq(0), left.eq(Array(steps - 1 for steps in lengths)[length] + quotient)
        with m.Elif(stepped):
            ending = left == 0
            stepping = ~(ending & quotient)
            m.d.sync += left.eq(left - 1), busy.eq(~ending), finish.eq(~stepping), double.eq(stepping)
            m.d.sync += divide.eq(quotient & stepping), add.eq(Mux(quotient, stepping, top))
        with m.Else():
            m.d.sync += busy.eq(Mux(waits, self.hold, ~self.run))
