"""What flows between the recognizer's stages."""

from amaranth import signed
from amaranth.lib import data

from ...model.recognizer.config import ACTIVITY_BITS, Encoding, RecognizerConfig
from ...model.recognizer.mapping import response_bound

ACTIVITY = signed(ACTIVITY_BITS + 1)


def pooled_shape(encoding: Encoding) -> range:
    return range(255 * encoding.pool**2 + 1)


def pair_layout(encoding: Encoding) -> data.StructLayout:
    """Two pooled pixels facing each other across a window's centre, where an odd filter is + and -."""
    pixel = pooled_shape(encoding)
    return data.StructLayout({"near": pixel, "far": pixel, "tap": range(encoding.side**2 // 2)})


def sums_layout(encoding: Encoding) -> data.StructLayout:
    response = signed(response_bound(encoding).bit_length() + 1)
    responses, most = data.ArrayLayout(response, encoding.filters), 255 * encoding.window**2
    return data.StructLayout({"responses": responses, "contrast": range(most // 2 + 1), "brightness": range(most + 1)})


def winner_layout(encoding: Encoding) -> data.StructLayout:
    return data.StructLayout({"orientation": range(encoding.orientations), "amplitude": ACTIVITY_BITS})


def index_bits(config: RecognizerConfig) -> int:
    return max(1, (config.capacity - 1).bit_length())


def beat_layout(config: RecognizerConfig) -> data.StructLayout:
    """One word of the probe on its way past the banks: for `bank` to write, or for all up to it to score.

    The word itself comes `timing.WORD_LAG` cycles after the rest, when a bank needs it, so it is never carried along.
    With `fetch` it asks for the symbol in `lane`: of that word, or if `stored`, of the one that `bank` reads.
    """
    beat = {"word": config.word_bits, "address": range(config.depth), "bank": range(config.banks), "write": 1}
    return data.StructLayout(beat | {"last": 1, "fetch": 1, "stored": 1, "lane": range(config.lanes)})
