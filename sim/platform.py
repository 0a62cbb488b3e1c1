"""RAM for simulation, which returns junk wherever real RAM is undefined."""

from amaranth import Module, Mux, Signal, Value

from ..hw.lib.ram import DualPortRam, SinglePortRam

_GOLDEN = 0x9E3779B1


def _junk(seed: Value, width: int) -> Value:
    return ((seed + 1) * _GOLDEN)[8:40].replicate(-(-width // 32))[:width]


class SimulationPlatform:
    def single_port_ram(self, ram: SinglePortRam) -> Module:
        m = Module()
        address, defined = Signal.like(ram.address, reset_less=True), Signal(reset_less=True)
        m.d.sync += address.eq(ram.address), defined.eq(ram.read & ~ram.write.any())
        # Scrambling words by their address makes zeroed cells read as junk, with no initial contents to compile.
        write_key, read_key = (0 if ram.init else _junk(place, ram.width) for place in (ram.address, address))
        stored = ram.plain(m, self, ram.address, ram.address, ram.write_data ^ write_key)
        m.d.comb += ram.read_data.eq(Mux(defined, stored ^ read_key, ~stored))
        return m

    def dual_port_ram(self, ram: DualPortRam) -> Module:
        m = Module()
        collided = Signal(reset_less=True)
        with m.If(ram.read):
            m.d.sync += collided.eq(ram.write.any() & (ram.read_address == ram.write_address))
        stored = ram.plain(m, self, ram.read_address, ram.write_address, ram.write_data)
        m.d.comb += ram.read_data.eq(Mux(collided, ~stored, stored))
        return m
