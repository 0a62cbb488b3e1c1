"""The recognizer's schedule, and the cycles that its commands take when no stream stalls."""

from ...model.recognizer.config import ACTIVITY_BITS, Encoding, RecognizerConfig
from ..lib.pipeline import tree_latency
from .commands import GIVES_CODES, GIVES_MATCHES, JUDGES, RULING, STORES, TAKES_CODES, Op

WORD_LAG = {"write": 1, "read": 3}
TAG_LATENCY = 3
SLOTS = 3  # cycles that the verdict spends on a hypercolumn: one each for the probe, the leader and a rival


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
    return config.banks + bank_latency(config) + 2 + TAG_LATENCY * config.verdict


def sweep_cycles(config: RecognizerConfig, patterns: int) -> int:
    return -(-patterns // config.banks) * config.words + chain_latency(config)


def bins(encoding: Encoding) -> int:
    """Of the verdict's histogram."""
    return 2 << encoding.symbol_bits


def counting_cycles(config: RecognizerConfig) -> int:
    """One of the verdict's passes over three codes: emptying the histogram, the symbols, a further row, and latency."""
    return bins(config) + SLOTS * (config.words * config.lanes + config.columns) + config.banks + 18


def mapping_cycles(encoding: Encoding) -> int:
    """From the first pixel to the last hypercolumn's winner."""
    band = encoding.columns * window_cycles(encoding) + 1
    bands = (encoding.rows - 1) * max(band, encoding.stride * encoding.width) + band
    idle_in_last_window = window_cycles(encoding) - encoding.side**2 // 2
    pipeline = encoding.filters + ACTIVITY_BITS + 11
    regulariser = min(2, encoding.rows) * (9 * encoding.filters * encoding.columns + 1) + 11
    return encoding.window * encoding.width + bands - idle_in_last_window + pipeline + encoding.steps * regulariser


def command_cycles(config: RecognizerConfig, op: Op, patterns: int) -> int:
    """For one frame or code, with `patterns` stored: from taking the command to offering its result.

    The verdict's program comes on top, and depends on the frame: see `verdict.program.worst_cycles`.
    """
    cycles = config.words * config.lanes + 8
    if op not in TAKES_CODES:
        cycles += mapping_cycles(config) + ACTIVITY_BITS * pass_cycles(config) + 4
    if op in GIVES_CODES:
        cycles += config.hypercolumns
    if op in STORES:
        return cycles + sweep_cycles(config, 1)
    items = 2 * config.top * (op in GIVES_MATCHES) + len(RULING.members) * (op in JUDGES)
    return cycles + sweep_cycles(config, patterns) + 2 * items - 2 + (op not in GIVES_MATCHES)
