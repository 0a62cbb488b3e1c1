"""The recognizer's schedule, and the cycles that its commands take when no stream stalls."""

from ...model.recognizer.config import ACTIVITY_BITS, Encoding, RecognizerConfig
from ..lib.pipeline import tree_latency
from .commands import GIVES_CODES, STORES, TAKES_CODES, Op


def line_rows(encoding: Encoding) -> int:
    """Pooled rows in the line buffer: one band being read and the next arriving, up to a power of two."""
    return 1 << (encoding.side + encoding.hop - 1).bit_length()


def window_cycles(encoding: Encoding) -> int:
    """The slowest of the Gabor bank, the normaliser and the regulariser, in whole rows of a window."""
    normaliser = encoding.filters + ACTIVITY_BITS
    regulariser = 9 * encoding.filters if encoding.steps else 0
    return encoding.side * max(encoding.side // 2, -(-max(normaliser, regulariser) // encoding.side))


def pass_cycles(encoding: Encoding) -> int:
    """One pass of the coder, with the time for its pipeline to empty."""
    return encoding.hypercolumns + 4


def bank_latency(config: RecognizerConfig) -> int:
    """From a pattern's last beat at a bank's input to its score."""
    return 7 + tree_latency(config.lanes)


def chain_latency(config: RecognizerConfig) -> int:
    """From the last address of a sweep to the last score reaching the ranking."""
    return config.banks + bank_latency(config) + 2


def mapping_cycles(encoding: Encoding) -> int:
    """From the first pixel to the last hypercolumn's winner."""
    band = encoding.columns * window_cycles(encoding) + 1
    bands = (encoding.rows - 1) * max(band, encoding.stride * encoding.width) + band
    idle_in_last_window = window_cycles(encoding) - encoding.side**2 // 2
    pipeline = encoding.filters + ACTIVITY_BITS + 11
    regulariser = min(2, encoding.rows) * (9 * encoding.filters * encoding.columns + 1) + 11
    return encoding.window * encoding.width + bands - idle_in_last_window + pipeline + encoding.steps * regulariser


def command_cycles(config: RecognizerConfig, op: Op, patterns: int) -> int:
    """For one frame or code, with `patterns` stored: from taking the command to offering its result."""
    cycles = config.words * config.lanes + chain_latency(config) + 8
    if op not in TAKES_CODES:
        cycles += mapping_cycles(config) + ACTIVITY_BITS * pass_cycles(config) + 4
    if op in GIVES_CODES:
        cycles += config.hypercolumns
    if op in STORES:
        return cycles + config.words
    return cycles + -(-patterns // config.banks) * config.words + 4 * config.top - 2
