"""The recognizer's commands and result (docs/recognizer-core.md)."""

from enum import IntEnum

from amaranth.lib import data, wiring

from ...model.recognizer.config import RecognizerConfig
from ..shell.ports import core_ports


class Op(IntEnum):
    """The argument is a number of frames, codes or patterns."""

    FIND = 0  # frames in, matches out
    INSPECT = 1  # frames in, codes and matches out
    STORE = 2  # frames in and kept, codes out
    MATCH = 3  # codes in, matches out
    UPLOAD = 4  # codes in and kept
    KEEP = 5  # forget all patterns but the first few


TAKES_CODES = (Op.MATCH, Op.UPLOAD)
GIVES_CODES = (Op.INSPECT, Op.STORE)
STORES = (Op.STORE, Op.UPLOAD)

BATCH_BITS = 16
PIXEL_BITS = 8
RESULT = data.StructLayout({"status": 3, "count": BATCH_BITS})


def recognizer_ports(config: RecognizerConfig) -> dict[str, wiring.Member]:
    return core_ports(PIXEL_BITS, config.item_bits, RESULT)
