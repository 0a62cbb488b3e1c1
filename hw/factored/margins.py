"""One row's M margins. A weak constraint k adds ξ[k,i] ξ[m,i] G[k,m] - 1 to margin m."""

from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.config import MemoryConfig
from ..pipeline import add_with_carry, counter, delayed, delayed_flag, inverted_if
from ..ram import DualPortRam, Ring
from .layouts import lanes_in_use
from .weak_list import found_layout


def blocks(config: MemoryConfig) -> int:
    """A row's margins are worked on a block of `learn_words` words at a time."""
    return config.groups // config.learn_words


def gram_bits(config: MemoryConfig) -> int:
    """Width of a stored entry of G. The lowest bit is the same in all of them, and is left out."""
    return config.neurons.bit_length()


def sum_bits(config: MemoryConfig) -> int:
    return (config.neurons * config.weight_limit * config.capacity).bit_length() + 1


class GramMemory(wiring.Component):
    """Takes G on `i`, row by row, padding lanes included. `entries` answers `address` a cycle later.

    Block b of row k is at b × capacity + k.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__(
            {
                "i": In(stream.Signature(signed(config.overlap_bits), always_ready=True)),
                "address": In(range(blocks(config) * config.capacity)),
                "entries": Out(signed(gram_bits(config) + 1)).array(config.learn_words * config.lanes),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, valid, lanes, bits = self._config, self.i.valid, len(self.entries), gram_bits(self._config)
        m.submodules.ram = ram = DualPortRam(depth=blocks(config) * config.capacity, width=lanes * bits, lanes=lanes)
        lane = Signal(lanes, init=1)
        with m.If(valid):
            m.d.sync += lane.eq(lane.rotate_left(1))
        base, last_block = counter(m, blocks(config), valid & lane[-1], stride=config.capacity)
        row, _ = counter(m, config.capacity, valid & lane[-1] & last_block)
        m.d.comb += [
            ram.write.eq(delayed(m, Mux(valid, lane, 0))),
            ram.write_address.eq(delayed(m, base + row)),
            ram.write_data.eq(delayed(m, self.i.payload[1 : bits + 1]).replicate(lanes)),
            ram.read.eq(1),
            ram.read_address.eq(self.address),
        ]
        for place, entry in enumerate(self.entries):
            m.d.comb += entry.eq(Cat(C(config.neurons & 1, 1), ram.read_data.word_select(place, bits)))
        return m


class Margins(wiring.Component):
    """A ring of margins, of which one block sits in adders. Each cycle may bring one `add` or one `turn`.

    `add` applies the constraint whose row of G is at `address` and whose pattern bit is `bit`; it is `counted`
    in just one of the blocks. `turn` moves the ring on by a word and gives that word's verdict on `o`, `LATENCY`
    cycles later. While `loading`, a turn brings in a new row's `bits`, with margins of zero.
    """

    LATENCY = 4

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__(
            {
                "gram": In(stream.Signature(signed(config.overlap_bits), always_ready=True)),
                "margin": In(config.margin_bits),
                "images": In(range(config.capacity + 1)),
                "add": In(1),
                "address": In(range(blocks(config) * config.capacity)),
                "bit": In(1),
                "counted": In(1),
                "turn": In(1),
                "loading": In(1),
                "bits": In(config.lanes),
                "o": Out(stream.Signature(found_layout(config), always_ready=True)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, lanes = self._config, self._config.lanes
        m.submodules.gram = gram = GramMemory(config)
        wiring.connect(m, wiring.flipped(self.gram), gram.i)
        m.d.comb += gram.address.eq(delayed(m, self.address))

        # Cycle 2 has G and the pattern bits, and cycle 3 the adders.
        bits = Signal(config.groups * lanes, reset_less=True)
        leaving = Mux(self.loading, delayed(m, self.bits, 2), bits[:lanes])
        with m.If(delayed_flag(m, self.turn, 2)):
            m.d.sync += bits.eq(Cat(bits[lanes:], leaving))
        bit = delayed(m, self.bit, 2)
        operands = [
            (delayed(m, inverted_if(entry, bit ^ bits[lane])), delayed(m, bit ^ bits[lane]))
            for lane, entry in enumerate(gram.entries)
        ]
        sums = self._sums(m, operands)

        # Every constraint's -1 is the same for all margins, so it raises the bar and leaves the adders alone.
        # Keeping the bar inverted spares each comparison a row of inverters.
        not_bar = Signal(signed(max(config.margin_bits, sum_bits(config)) + 2), reset_less=True)
        raised = delayed_flag(m, self.add & self.counted, 2)
        with m.If(self.loading):
            m.d.sync += not_bar.eq(~Cat(self.margin, 0).as_signed())
        with m.Elif(raised):
            m.d.sync += not_bar.eq(not_bar - 1)
        used = lanes_in_use(m, config, self.images, delayed_flag(m, self.turn, 2))
        weak = Cat(add_with_carry(total, not_bar, C(1))[-1] | self.loading for total in sums)
        m.d.comb += [
            self.o.valid.eq(delayed_flag(m, self.turn, self.LATENCY)),
            self.o.payload.weak.eq(delayed(m, weak & used)),
            self.o.payload.bits.eq(delayed(m, leaving, 2)),
        ]
        return m

    def _sums(self, m: Module, operands: list[tuple[Value, Value]]) -> list[Value]:
        """Gives the word that leaves at the next turn."""
        config, lanes = self._config, self._config.lanes
        shape = signed(sum_bits(config))
        sums = [Signal(shape, reset_less=True, name="sum") for _ in operands]
        word = data.ArrayLayout(shape, lanes)
        m.submodules.waiting = waiting = Ring(depth=config.groups - config.learn_words, width=word.size)
        # A ring of one word stays as it is, unless it is being loaded.
        turn = delayed_flag(m, self.turn & self.loading if config.groups == 1 else self.turn, 3)
        add = delayed_flag(m, self.add, 3)
        m.d.comb += waiting.advance.eq(turn), waiting.tail.eq(Mux(self.loading, 0, Cat(sums[:lanes])))
        arriving = [0] * lanes if config.groups == 1 else word(waiting.head)
        with m.If(turn):
            m.d.sync += [a.eq(b) for a, b in zip(sums, [*sums[lanes:], *arriving], strict=True)]
        with m.Elif(add):
            m.d.sync += [total.eq(add_with_carry(total, *op)) for total, op in zip(sums, operands, strict=True)]
        return sums[:lanes]
