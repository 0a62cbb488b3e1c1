"""A row's weak constraints, listed so that learning spends no cycle on the others."""

from functools import reduce
from operator import or_

from amaranth import C, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, flags, flow
from ...lib.ram import DualPortRam


def weakness_layout(config: MemoryConfig) -> data.StructLayout:
    """One word of a row: which of its constraints are weak, and their pattern bits."""
    return data.StructLayout({"weak": config.lanes, "bits": config.lanes})


def entry_layout(config: MemoryConfig) -> data.StructLayout:
    return data.StructLayout({"word": weakness_layout(config), "first_image": range(config.capacity)})


def gram_rows(config: MemoryConfig) -> int:
    """A learner picks one or two constraints a cycle, and keeps this many rows of G in a RAM for each pick."""
    return -(-config.capacity // config.picks)


def constraints_layout(config: MemoryConfig) -> data.ArrayLayout:
    """What one cycle applies. Of a pair, one may be absent."""
    return data.ArrayLayout(data.StructLayout({"present": 1, "row": range(gram_rows(config)), "bit": 1}), config.picks)


def picking_latency(config: MemoryConfig) -> int:
    """Among many lanes, finding the lowest weak one and numbering it take a cycle each."""
    return int(config.lanes > 4)


def _several(bits: Value) -> Value:
    if len(bits) == 1:
        return C(0)
    low, high = bits[: len(bits) // 2], bits[len(bits) // 2 :]
    return _several(low) | _several(high) | (low.any() & high.any())


class WeakList(wiring.Component):
    """Lists the weak constraints of the words on `i`. `swap` starts a new list, and gives the old one `rounds` times.

    `o` has `picks` constraints a cycle, and marks each round's `last`. Swap only when `filled`; `drop` empties the list
    instead. If a row is one word, its list is on offer without a `swap`, which saves cycles.
    """

    def __init__(self, config: MemoryConfig, rounds: int) -> None:
        self._config, self._rounds = config, rounds
        step = data.StructLayout({"constraints": constraints_layout(config), "last": 1})
        ports = {
            "i": In(flow(weakness_layout(config))),
            "filled": Out(1),
            "swap": In(1),
            "drop": In(1),
            "o": Out(stream.Signature(step)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, layout = self._config, entry_layout(self._config)
        first_image, _ = counter(m, "first_image", config.groups, self.i.valid, stride=config.lanes)
        append = self.i.valid & self.i.payload.weak.any()
        with m.If(append | self.swap | self.drop):
            m.d.sync += self.filled.eq(append)

        entry, entry_last = Signal(layout, reset_less=True, name="entry"), Signal(reset_less=True, name="entry_last")
        weak, holding = entry.word.weak, Signal(name="holding")
        flowing = self.o.ready | ~self.o.valid
        parts = [weak[pick :: config.picks] for pick in range(config.picks)]
        rests = [part & (part - 1) for part in parts]
        more = Cat(map(_several, parts)).any()
        wanted = ~holding | (flowing & ~more)
        with m.If(holding & flowing):
            m.d.sync += [part.eq(rest) for part, rest in zip(parts, rests, strict=True)]
        if config.groups == 1:
            with m.If(self.i.valid):
                m.d.sync += entry.word.eq(self.i.payload), entry_last.eq(1)
            with m.If(wanted):
                m.d.sync += holding.eq(append)
        else:
            stored, valid, last = self._storage(m, Cat(self.i.payload, first_image), append, wanted)
            with m.If(wanted):
                m.d.sync += entry.eq(stored), holding.eq(valid), entry_last.eq(last)

        lowest = [(part & ~rest)[: len(part)] for part, rest in zip(parts, rests, strict=True)]
        picked = [holding, entry.word.bits, entry.first_image, entry_last & ~more, *lowest]
        for _ in range(picking_latency(config)):
            registers = [Signal.like(value, name="picked", reset_less=value is not holding) for value in picked]
            with m.If(flowing):
                m.d.sync += [register.eq(value) for register, value in zip(registers, picked, strict=True)]
            picked = registers
        with m.If(flowing):
            self._offer(m, *picked)
        if config.groups == 1:
            with m.If(self.drop):
                m.d.sync += holding.eq(0), picked[0].eq(0), self.o.valid.eq(0)
        return m

    def _offer(self, m: Module, valid: Value, bits: Value, first: Value, last: Value, *one_hots: Value) -> None:
        picks = self._config.picks
        m.d.sync += self.o.valid.eq(valid), self.o.payload.last.eq(last)
        for pick, (constraint, one_hot) in enumerate(zip(self.o.payload.constraints, one_hots, strict=True)):
            lane = reduce(or_, (Mux(bit, place, 0) for place, bit in enumerate(one_hot)))
            m.d.sync += [
                constraint.present.eq(one_hot.any() if picks > 1 else 1),
                constraint.row.eq(first + lane),
                constraint.bit.eq((bits[pick::picks] & one_hot).any()),
            ]

    def _storage(self, m: Module, entry: Value, append: Value, wanted: Value) -> tuple[Value, Value, Value]:
        """Two lists in one RAM. Gives the next entry of the one being played, with its valid and last flags."""
        groups = self._config.groups
        m.submodules.ram = ram = DualPortRam(depth=2 * groups, width=entry_layout(self._config).size)
        bank, playing, valid, last = flags("bank", "playing", "valid", "last")
        length, newest, end, place = (Signal(range(groups), name=n) for n in ("length", "newest", "end", "place"))
        at_end = place == end
        _, last_round = counter(m, "round", self._rounds, ram.read & at_end)
        m.d.comb += ram.writes(Cat(bank, length), entry, append)
        m.d.comb += ram.reads(Cat(~bank, place), playing & (wanted | ~valid))
        with m.If(append):
            m.d.sync += length.eq(length + 1), newest.eq(length)
        with m.If(wanted | ~valid):
            m.d.sync += valid.eq(playing), last.eq(at_end)
        with m.If(ram.read):
            m.d.sync += place.eq(Mux(at_end, 0, place + 1)), playing.eq(~(at_end & last_round))
        with m.If(self.swap | self.drop):
            m.d.sync += length.eq(0)
        with m.If(self.swap):
            m.d.sync += bank.eq(~bank), end.eq(newest), playing.eq(1)
        return ram.read_data, valid, last
