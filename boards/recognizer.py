"""What the boards need to know of the recognizer."""

from ..model.recognizer.config import RecognizerConfig

# Twelve symbols fill the 64 bits of the four SPRAMs, and 963 codes of 17 words fill their depth.
ICEBREAKER = RecognizerConfig(capacity=963, lanes=12)
# Fourteen symbols fill eight 9-bit block RAMs, and a bank is two of those deep.
ULX3S = RecognizerConfig(capacity=3136, lanes=14, banks=11)
