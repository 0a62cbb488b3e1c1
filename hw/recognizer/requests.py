"""The recognizer's commands as requests for a device."""

import numpy as np

from ...model.arrays import Array
from ...model.recognizer.config import RecognizerConfig
from ..core import Request
from .commands import GIVES_CODES, PIXEL_BITS, STORES, TAKES_CODES, Op


def request(config: RecognizerConfig, op: Op, batch: Array) -> Request:
    """`batch` is a stack of frames or of codes."""
    reply_items = config.hypercolumns * (op in GIVES_CODES) + 2 * config.top * (op not in STORES)
    return Request(
        op,
        len(batch),
        np.ravel(batch),
        item_bits=config.symbol_bits if op in TAKES_CODES else PIXEL_BITS,
        reply_items=len(batch) * reply_items,
        reply_bits=config.symbol_bits if op in STORES else config.item_bits,
    )
