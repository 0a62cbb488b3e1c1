"""Memories, as real RAM blocks behave.

A platform may supply its own form through a `single_port_ram` or `dual_port_ram` method that returns an
elaboratable, or None for the plain form. Boards use that for vendor primitives. The simulators use it to
return junk wherever real RAM is undefined, so that no design comes to rely on it. A `ram_cells` method replaces
just the storage inside the plain form.
"""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from .pipeline import counter, delayed, flags, flow
from .stage import Stage

# iCE40 block RAM reads zero for some microseconds after configuration. This is 15 or more, up to 136 MHz.
WARM_UP_CYCLES = 2048
READ_LATENCY = 3  # of a RAM with a register on each side, as block RAM needs for speed


def read_stages(issue: Stage) -> tuple[Stage, Stage, Stage]:
    """After a read is issued: the RAM has the address, the RAM gives the word, and the word reaches its user."""
    addressed = issue.then("addressed")
    fetched = addressed.then("fetched")
    return addressed, fetched, fetched.then("arrived").expect(READ_LATENCY, since=issue)


def warmed_up(m: Module) -> Value:
    """Low for the first `WARM_UP_CYCLES` after power-up, whatever reset does."""
    age = Signal(range(WARM_UP_CYCLES + 1), reset_less=True)
    with m.If(~age[-1]):
        m.d.sync += age.eq(age + 1)
    return age[-1]


class _Ram(wiring.Component):
    def __init__(self, ports: dict[str, wiring.Member], depth: int, width: int, lanes: int, init: Sequence[int]):
        self.depth, self.width, self.lanes, self.init = depth, width, lanes, init
        super().__init__({"read": In(1), "read_data": Out(width), "write": In(lanes), "write_data": In(width), **ports})

    def plain(self, m: Module, platform: Any, read_address: Any, write_address: Any, write_data: Any) -> Any:
        """Add the storage to `m`, and give its read data."""
        if hasattr(platform, "ram_cells"):
            return platform.ram_cells(m, self, read_address, write_address, write_data)
        # The attribute lets synthesis leave out logic that would define a read of the word being written.
        m.submodules.cells = cells = memory.Memory(
            shape=self.width, depth=self.depth, init=self.init, attrs={"no_rw_check": 1}
        )
        reader, writer = cells.read_port(), cells.write_port(granularity=self.width // self.lanes)
        m.d.comb += reader.addr.eq(read_address), reader.en.eq(self.read)
        m.d.comb += writer.addr.eq(write_address), writer.en.eq(self.write), writer.data.eq(write_data)
        return reader.data


class SinglePortRam(_Ram):
    """One read or one write a cycle; `write` has a bit for each of `lanes` equal parts of the word.

    `read_data` is defined only in the cycle after a read. Without `init`, the contents start undefined.
    """

    def __init__(self, *, depth: int, width: int, lanes: int = 1, init: Sequence[int] = ()) -> None:
        super().__init__({"address": In(range(depth))}, depth, width, lanes, init)

    def elaborate(self, platform: Any) -> Any:
        if special := getattr(platform, "single_port_ram", lambda ram: None)(self):
            return special
        m = Module()
        m.d.comb += self.read_data.eq(self.plain(m, platform, self.address, self.address, self.write_data))
        return m


class DualPortRam(_Ram):
    """One read and one write a cycle. The contents start as `init`, or zero.

    `read_data` follows a read by one cycle and holds until the next. Reading the word being written is undefined.
    """

    def __init__(self, *, depth: int, width: int, lanes: int = 1, init: Sequence[int] = ()) -> None:
        ports = {"read_address": In(range(depth)), "write_address": In(range(depth))}
        super().__init__(ports, depth, width, lanes, init)

    def reads(self, address: Value, when: Any = 1) -> list[Any]:
        """The assignments, for `m.d.comb`, that drive the read port."""
        return [self.read.eq(when), self.read_address.eq(address)]

    def writes(self, address: Value, data: Value, when: Value) -> list[Any]:
        return [self.write.eq(when), self.write_address.eq(address), self.write_data.eq(data)]

    def elaborate(self, platform: Any) -> Any:
        if special := getattr(platform, "dual_port_ram", lambda ram: None)(self):
            return special
        m = Module()
        data = self.plain(m, platform, self.read_address, self.write_address, self.write_data)
        m.d.comb += self.read_data.eq(data)
        return m


class Ring(wiring.Component):
    """A queue that is always full: on `advance`, `head` leaves and `tail` joins, to return `depth` advances on.

    It has no level or handshake, so it is far smaller than a FIFO. Reset advances it by an unknown amount.
    """

    def __init__(self, *, depth: int, width: int) -> None:
        self._depth, self._width = depth, width
        super().__init__({"advance": In(1), "tail": In(width), "head": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if self._depth <= 2:
            word = self.tail
            for _ in range(self._depth):
                register = Signal(self._width, reset_less=True, name="word")
                with m.If(self.advance):
                    m.d.sync += register.eq(word)
                word = register
            m.d.comb += self.head.eq(word)
            return m

        m.submodules.ram = ram = DualPortRam(depth=self._depth, width=self._width)
        ahead, _ = counter(m, "ahead", self._depth, self.advance)
        place = Signal.like(ahead, init=self._depth - 1)
        with m.If(self.advance):
            m.d.sync += place.eq(ahead)
        m.d.comb += ram.reads(Mux(self.advance, ahead, place)), ram.writes(place, self.tail, self.advance)
        m.d.comb += self.head.eq(ram.read_data)
        return m


class DelayLines:
    """Any number of values, each `length` cycles later, through one ring. Call `finish` after the last `taps`."""

    def __init__(self, m: Module, name: str, length: int, *, registered: bool) -> None:
        """`registered` puts the last of those cycles in flip-flops, as a RAM's output is slow."""
        self._m, self._name, self._length, self._registered = m, name, length, registered
        self._tails: list[Value] = []
        self._heads: list[Value] = []

    def taps(self, value: Value, count: int) -> list[Value]:
        """`value`, and `count` ever older copies."""
        taps = [value, *(Signal(len(value), name=f"{self._name}_tap{age + 1}") for age in range(count))]
        self._tails += taps[:-1]
        self._heads += taps[1:]
        return taps

    def finish(self) -> None:
        m, tail = self._m, Cat(self._tails)
        m.submodules[self._name] = ring = Ring(depth=self._length - self._registered, width=len(tail))
        m.d.comb += ring.advance.eq(1), ring.tail.eq(tail)
        m.d.comb += Cat(self._heads).eq(delayed(m, ring.head) if self._registered else ring.head)


class FrameMemory(wiring.Component):
    """Keeps a value for each pixel. They come on `i` in order, and a pulse on `play` gives all on `o`.

    `filling` is high while the next to come is a frame's last, and `last` while that one is on `o`.
    """

    def __init__(self, *, depth: int, shape: ShapeLike) -> None:
        self._depth, self._width = depth, Shape.cast(shape).width
        streams = {"i": In(flow(shape)), "o": Out(stream.Signature(shape))}
        super().__init__(streams | {"filling": Out(1), "play": In(1), "last": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = DualPortRam(depth=self._depth, width=self._width)
        write_address, filling = counter(m, "write_address", self._depth, self.i.valid)
        m.d.comb += ram.writes(write_address, self.i.payload, self.i.valid), self.filling.eq(filling)

        playing, fetched, fetched_last = flags("playing", "fetched", "fetched_last")
        flowing = self.o.ready | ~self.o.valid
        read_address, last = counter(m, "read_address", self._depth, ram.read)
        m.d.comb += ram.reads(read_address, (playing | self.play) & flowing)
        value = Signal.like(self.o.payload, reset_less=True)  # RAM outputs are slow, so a register follows
        m.d.comb += self.o.payload.eq(value)
        with m.If(flowing):
            m.d.sync += playing.eq(ram.read & ~last), fetched.eq(ram.read), fetched_last.eq(last)
            m.d.sync += self.o.valid.eq(fetched), self.last.eq(fetched_last), value.eq(ram.read_data)
        return m
