"""What the boards need to know of the recognizer."""

from ..model.recognizer.config import RecognizerConfig
from .catalog import BOARDS
from .design import Design

# Twelve symbols fill the 64 bits of the four SPRAMs, and 963 codes of 17 words fill their depth.
ICEBREAKER = RecognizerConfig(capacity=963, lanes=12)
# Fourteen symbols fill eight 9-bit block RAMs, and a bank is two of those deep.
ULX3S = RecognizerConfig(capacity=3136, lanes=14, banks=11)

PRESETS = {
    "icebreaker-recognizer": Design(BOARDS["icebreaker"], ICEBREAKER, clock_mhz=36),
    "ulx3s-recognizer": Design(BOARDS["ulx3s"], ULX3S, clock_mhz=75),
}
