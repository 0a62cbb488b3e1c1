"""One row's M margins. A weak constraint k adds ξ[k,i] ξ[m,i] G[k,m] - 1 to margin m."""

from collections.abc import Sequence
from typing import Any

from amaranth import C, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import add_with_carry, counter, flow, inverted_if
from ...lib.ram import DualPortRam, Ring
from ...lib.stage import Stage
from .layouts import lanes_in_use
from .weak_list import constraints_layout, gram_rows, weakness_layout


def blocks(config: MemoryConfig) -> int:
    """A row's margins are worked on a block of `learn_words` words at a time."""
    return config.groups // config.learn_words


def gram_bits(config: MemoryConfig) -> int:
    """Width of a stored entry of G. The lowest bit is the same in all of them, and is left out."""
    return config.neurons.bit_length()


def accumulator_bits(config: MemoryConfig) -> int:
    """Width of a margin while it is being added up."""
    return (config.neurons * config.weight_limit * config.capacity).bit_length() + 1


def fetch_latency(config: MemoryConfig) -> int:
    """Cycles from a constraint to its row of G. A row of one word has no block to add to the address."""
    return 1 + (config.groups > 1)


class GramMemory(wiring.Component):
    """Keeps the Gram matrix, which comes on `i` row by row, padding included. `entries` follow `addresses` by a cycle.

    Each pick has its own RAM: block b of row k is at b × `gram_rows` + k // picks, in RAM k % picks.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        block = data.ArrayLayout(signed(gram_bits(config) + 1), config.learn_words * config.lanes)
        ports = {
            "i": In(flow(signed(config.overlap_bits))),
            "addresses": In(range(blocks(config) * gram_rows(config))).array(config.picks),
            "entries": Out(block).array(config.picks),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, valid, lanes, bits = self._config, self.i.valid, len(self.entries[0]), gram_bits(self._config)
        lane = Signal(lanes, init=1)
        with m.If(valid):
            m.d.sync += lane.eq(lane.rotate_left(1))
        base, last_block = counter(m, "base", blocks(config), valid & lane[-1], stride=gram_rows(config))
        part, last_part = counter(m, "part", config.picks, valid & lane[-1] & last_block)
        row, _ = counter(m, "row", gram_rows(config), valid & lane[-1] & last_block & last_part)
        given = Stage(m, "given", address=base + row, entry=self.i.payload[1 : bits + 1])

        parity = C(config.neurons & 1, 1)
        for pick, (address, entries) in enumerate(zip(self.addresses, self.entries, strict=True)):
            ram = DualPortRam(depth=blocks(config) * gram_rows(config), width=lanes * bits, lanes=lanes)
            m.submodules[f"part{pick}"] = ram
            writing = given.then("writing", lanes=Mux(valid & (part == pick), lane, 0))
            m.d.comb += ram.writes(writing.address, writing.entry.replicate(lanes), writing.lanes), ram.reads(address)
            m.d.comb += entries.eq(Cat(Cat(parity, ram.read_data.word_select(place, bits)) for place in range(lanes)))
        return m


def _operand(constraints: Any, entries: Sequence[Value], own_bit: Value) -> list[Value]:
    """What the constraints add to one margin, as a value and a carry."""
    terms = [
        (inverted_if(entry, constraint.bit ^ own_bit), constraint.bit ^ own_bit)
        for constraint, entry in zip(constraints, entries, strict=True)
    ]
    if len(terms) == 2:
        (even, even_carry), (odd, odd_carry) = (
            [Mux(constraint.present, part, 0) for part in term]
            for constraint, term in zip(constraints, terms, strict=True)
        )
        terms = [(add_with_carry(even, odd, odd_carry), even_carry)]
    return list(terms[0])


class Margins(wiring.Component):
    """Keeps a row's margins in a ring, of which one block sits in adders. A cycle may bring an `add` or a `turn`.

    `add` applies `constraints` to the block whose part of G starts at `base`. `turn` moves the ring on by a word, and
    `latency` cycles later `o` says which margins of that word are weak. While `loading`, a turn brings in a word of a
    new row's pattern `bits`, with margins of zero.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
            "gram": In(flow(signed(config.overlap_bits))),
            "margin": In(config.margin_bits),
            "images": In(range(config.capacity + 1)),
            "add": In(1),
            "base": In(range(blocks(config) * config.capacity)),
            "constraints": In(constraints_layout(config)),
            "turn": In(1),
            "loading": In(1),
            "bits": In(config.lanes),
            "o": Out(flow(weakness_layout(config))),
        }
        super().__init__(ports)

    @property
    def latency(self) -> int:
        return fetch_latency(self._config) + 2

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, lanes = self._config, self._config.lanes
        m.submodules.gram = gram = GramMemory(config)
        wiring.connect(m, wiring.flipped(self.gram), gram.i)
        given = Stage(m, "given", constraints=self.constraints, bits=self.bits)
        given.flag(add=self.add, turn=self.turn, raises=self.add & (self.base == 0))
        # A ring of one word stays as it is, unless it is being loaded.
        given.flag(moves=self.turn & self.loading if config.groups == 1 else self.turn)
        addressed = given.then("addressed", config.groups > 1, rows=[self.base + each.row for each in self.constraints])
        m.d.comb += [address.eq(row) for address, row in zip(gram.addresses, addressed.rows, strict=True)]

        # The pattern bits turn in the stage that has G, and the sums in the next.
        fetched = addressed.then("fetched").expect(fetch_latency(config))
        bits, constraints = Signal(config.groups * lanes, reset_less=True, name="bits"), fetched.constraints
        fetched.put(leaving=Mux(self.loading, fetched.bits, bits[:lanes]))
        fetched.put(used=lanes_in_use(m, config, self.images, fetched.turn))
        with m.If(fetched.turn):
            m.d.sync += bits.eq(Cat(bits[lanes:], fetched.leaving))
        rows = zip(zip(*gram.entries, strict=True), bits, strict=False)
        summing = fetched.then("summing", operands=[_operand(constraints, row, bit) for row, bit in rows])
        sums = self._sums(m, summing)

        # Every constraint's -1 is the same for all margins, so it raises the bar and leaves the adders alone.
        # Keeping the bar inverted spares each comparison a row of inverters.
        not_bar = Signal(signed(max(config.margin_bits, accumulator_bits(config)) + 2), reset_less=True)
        with m.If(self.loading):
            m.d.sync += not_bar.eq(~Cat(self.margin, 0).as_signed())
        with m.Elif(fetched.raises):
            m.d.sync += not_bar.eq(not_bar - (sum(each.present for each in constraints) if config.learn_pairs else 1))
        weak = Cat(add_with_carry(total, not_bar, C(1))[-1] | self.loading for total in sums)
        checked = summing.then("checked", weak=weak & summing.used).expect(self.latency)
        m.d.comb += self.o.valid.eq(checked.turn), self.o.payload.weak.eq(checked.weak)
        m.d.comb += self.o.payload.bits.eq(checked.leaving)
        return m

    def _sums(self, m: Module, summing: Stage) -> list[Value]:
        """Gives the word that leaves at the next turn."""
        config, lanes, operands = self._config, self._config.lanes, summing.operands
        shape = signed(accumulator_bits(config))
        sums = [Signal(shape, reset_less=True, name="sum") for _ in operands]
        word = data.ArrayLayout(shape, lanes)
        m.submodules.waiting = waiting = Ring(depth=config.groups - config.learn_words, width=word.size)
        m.d.comb += waiting.advance.eq(summing.moves), waiting.tail.eq(Mux(self.loading, 0, Cat(sums[:lanes])))
        arriving = [0] * lanes if config.groups == 1 else word(waiting.head)
        with m.If(summing.moves):
            m.d.sync += [a.eq(b) for a, b in zip(sums, [*sums[lanes:], *arriving], strict=True)]
        with m.Elif(summing.add):
            m.d.sync += [total.eq(add_with_carry(total, *op)) for total, op in zip(sums, operands, strict=True)]
        return sums[:lanes]
