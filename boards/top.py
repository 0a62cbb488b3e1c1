"""A design's top level: clock, reset, UART pins and LEDs."""

from typing import Any

from amaranth import ClockDomain, Elaboratable, Module, Signal
from amaranth.build import Attrs, Pins, Resource, ResourceError
from amaranth.lib import cdc, io

from ..hw.lib.ram import WARM_UP_CYCLES
from ..model.errors import require
from .block_ram import split_ram
from .catalog import Board
from .design import Design
from .pll import ecp5_pll, ice40_pll
from .spram import spram


def platform_for(board: Board) -> Any:
    if isinstance(board.platform, str):
        module, name = board.platform.split(".")
        platform = getattr(require(f"amaranth_boards.{module}", "build"), name)()
    else:
        platform = board.platform()
    weakest = Attrs(IO_TYPE="LVCMOS33", DRIVE="4") if board.chip.family == "ecp5" else Attrs()
    platform.add_resources(Resource("high", n, Pins(pin, dir="o"), weakest) for n, pin in enumerate(board.held_high))
    if board.chip.sprams:
        platform.single_port_ram = spram
    elif board.chip.family == "ecp5":
        platform.single_port_ram = split_ram
    return platform


class Top(Elaboratable):
    """LED 0 shows that the core is busy, and LED 1 that a host has loaded it. Button 0, if any, resets."""

    def __init__(self, design: Design[Any]) -> None:
        self._design = design

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = domain = ClockDomain()
        self._clock_and_reset(m, platform, domain)
        m.submodules.link = link = self._design.link()

        uart = platform.request("uart", 0, dir="-")
        m.d.comb += link.rx.eq(_buffer(m, "i", uart.rx).i), _buffer(m, "o", uart.tx).o.eq(link.tx)
        for number, lit in enumerate([link.busy, link.loaded]):
            m.d.comb += _buffer(m, "o", platform.request("led", number, dir="-")).o.eq(lit)
        for number in range(len(self._design.board.held_high)):
            m.d.comb += _buffer(m, "o", platform.request("high", number, dir="-")).o.eq(1)
        return m

    def _clock_and_reset(self, m: Module, platform: Any, domain: ClockDomain) -> None:
        board, locked = self._design.board, Signal()
        pin = platform.request(platform.default_clk, dir="-")
        source = pin.io if board.pll_pad else _buffer(m, "i", pin).i
        settings = source, platform.default_clk_frequency / 1e6, self._design.clock_mhz, domain.clk, locked
        m.submodules.pll = (
            ecp5_pll(*settings) if board.chip.family == "ecp5" else ice40_pll(*settings, pad=board.pll_pad)
        )

        try:
            pressed = _buffer(m, "i", platform.request("button", 0, dir="-")).i
        except ResourceError:
            pressed = 0
        running, waited = Signal(reset_less=True), Signal(range(WARM_UP_CYCLES + 1), reset_less=True)
        m.submodules.synchronizer = cdc.FFSynchronizer(locked & ~pressed, running)
        with m.If(~running):
            m.d.sync += waited.eq(0)
        with m.Elif(~waited[-1]):
            m.d.sync += waited.eq(waited + 1)
        m.d.comb += domain.rst.eq(~waited[-1])


def _buffer(m: Module, direction: str, port: Any) -> io.Buffer:
    buffer = io.Buffer(direction, port)
    m.submodules += buffer
    return buffer
