# amaranth: UnusedElaboratable=no
"""A core on a board."""

from dataclasses import dataclass
from typing import Any

from ..model.errors import GraymemError
from .catalog import DEFAULT_BAUD, Board


@dataclass(frozen=True)
class Design:
    """`seed` is the first that place-and-route tries. `baud_limit` slows the line for a core that needs it."""

    board: Board
    config: Any
    clock_mhz: int
    seed: int = 1
    baud_limit: int = DEFAULT_BAUD

    def __post_init__(self) -> None:
        if self.divisor < 10 or abs(self.clock_mhz * 1e6 / self.divisor / self.baud - 1) > 0.015:
            raise GraymemError(
                f"{self.clock_mhz} MHz cannot serve {self.baud:,} baud: a bit needs 10 or more cycles, "
                "and a whole number of them to within 1.5%"
            )

    @property
    def baud(self) -> int:
        return min(self.board.baud, self.baud_limit)

    @property
    def divisor(self) -> int:
        return round(self.clock_mhz * 1e6 / self.baud)

    @property
    def receive_bytes(self) -> int:
        """Two block RAMs: room for three of the presets' probes behind the one being recalled."""
        return 1024 if self.board.chip.family == "ice40" else 4096

    def link(self) -> Any:
        """Everything between the UART pins."""
        from ..hw.cores import core_for
        from ..hw.link.link import SerialLink

        return SerialLink(core_for(self.config), divisor=self.divisor, receive_bytes=self.receive_bytes)
