"""The recognizer's commands and result (docs/recognizer-core.md)."""

from amaranth.lib import data

from ...model.recognizer.config import RecognizerConfig
from ..shell.commands import CommandSet, IntEnum, StatusCode


class Op(IntEnum, shape=4):
    """The argument is a number of frames, codes or patterns."""

    FIND = 0  # frames in, matches out
    INSPECT = 1  # frames in, codes and matches out
    STORE = 2  # frames in and kept, codes out
    MATCH = 3  # codes in, matches out
    UPLOAD = 4  # codes in and kept
    KEEP = 5  # forget all patterns but the first few


JOBS = tuple(op for op in Op if op != Op.KEEP)
TAKES_CODES = (Op.MATCH, Op.UPLOAD)
GIVES_CODES = (Op.INSPECT, Op.STORE)
STORES = (Op.STORE, Op.UPLOAD)

BATCH_BITS = 16
PIXEL_BITS = 8
RESULT = data.StructLayout({"status": StatusCode, "count": BATCH_BITS})


def recognizer_commands(config: RecognizerConfig) -> CommandSet:
    return CommandSet(ops=Op, jobs=JOBS, input_bits=PIXEL_BITS, output_bits=config.item_bits, result=RESULT)
