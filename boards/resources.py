"""What a design takes of its chip, without running the toolchain."""

from ..hw.link.link import TRANSMIT_BYTES
from .design import Design
from .kinds.kind import Config
from .mapping import Ram, Usage, map_ram, total


def usage(design: Design[Config], *, rough: bool = False) -> Usage:
    chip = design.board.chip
    queues = [map_ram(Ram(depth, 8), chip) for depth in (design.receive_bytes, TRANSMIT_BYTES)]
    core = design.kind.rough_usage if rough else design.kind.usage
    return total([core(design.config, chip), *queues])
