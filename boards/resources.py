"""What a design takes of its chip, without running the toolchain."""

from ..hw.link.link import TRANSMIT_BYTES
from .design import Design
from .kinds.kind import Config
from .mapping import Ram, Usage, map_ram, total


def usage(design: Design[Config]) -> Usage:
    chip = design.board.chip
    queues = [map_ram(Ram(depth, 8), chip) for depth in (design.receive_bytes, TRANSMIT_BYTES)]
    return total([design.kind.usage(design.config, chip), *queues])
