"""Designs as RTLIL, the text that Yosys reads."""

from typing import Any

from amaranth import C, Cat, ClockSignal, Instance, Module, Signal, Value

# Amaranth instantiates only users' modules, so Yosys is told to make its own cell of ours.
READ_DESIGN = "read_rtlil design.il; chtype -map graymem_ram $mem_v2; hierarchy -top top"
_CLOCKED = ("RD_CLK_ENABLE", "RD_CLK_POLARITY", "WR_CLK_ENABLE", "WR_CLK_POLARITY")
_NO_COLLISION_RULES = ("RD_TRANSPARENCY_MASK", "RD_COLLISION_X_MASK", "WR_PRIORITY_MASK")
_UNUSED = ("RD_WIDE_CONTINUATION", "WR_WIDE_CONTINUATION", "RD_CE_OVER_SRST")
_FIRST_READ = ("RD_INIT_VALUE", "RD_ARST_VALUE", "RD_SRST_VALUE")


class RtlilPlatform:
    """Amaranth spells a memory's contents out bit by bit, at a second a megabit. Yosys's own cell takes them whole."""

    def ram_cells(self, m: Module, ram: Any, read_address: Value, write_address: Value, write_data: Value) -> Signal:
        address_bits, read_data = max(1, len(read_address)), Signal(ram.width)
        contents = "".join(f"{word:0{ram.width}b}" for word in reversed(ram.init)) or "0"
        parameters = {"MEMID": "\\cells", "SIZE": ram.depth, "OFFSET": 0, "ABITS": address_bits, "WIDTH": ram.width}
        parameters |= {"INIT": C(int(contents, 2), len(contents)), "RD_PORTS": 1, "WR_PORTS": 1}
        parameters |= dict.fromkeys(_CLOCKED, C(1)) | dict.fromkeys(_NO_COLLISION_RULES + _UNUSED, C(0))
        parameters |= dict.fromkeys(_FIRST_READ, C(0, ram.width))
        m.submodules.cells = Instance(
            "graymem_ram",
            *(("p", name, value) for name, value in parameters.items()),
            i_RD_CLK=ClockSignal(),
            i_RD_EN=ram.read,
            i_RD_ARST=C(0),
            i_RD_SRST=C(0),
            i_RD_ADDR=Cat(read_address, 0)[:address_bits],
            o_RD_DATA=read_data,
            i_WR_CLK=ClockSignal(),
            i_WR_EN=Cat(lane.replicate(ram.width // ram.lanes) for lane in ram.write),
            i_WR_ADDR=Cat(write_address, 0)[:address_bits],
            i_WR_DATA=write_data,
        )
        return read_data


def to_rtlil(design: Any, platform: RtlilPlatform, ports: list[Value] | None = None) -> str:
    """The text of `design.il`, for a script that starts with `READ_DESIGN`."""
    from amaranth.back import rtlil

    return str(rtlil.convert(design, platform=platform, ports=ports, emit_src=False))
