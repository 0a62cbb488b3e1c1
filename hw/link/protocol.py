"""The frames of the serial protocol, for the gateware and the driver alike."""

from dataclasses import astuple
from enum import IntEnum
from typing import Any

from amaranth.lib import data

VERSION = 2
MAGIC = b"gm"
BREAK_ZEROS = 8
HEARTBEAT = b"\1"  # a frame of no bytes, in COBS; lone zeros could as well come from a line that is stuck low
HEARTBEAT_CYCLES = 2**14
CRC_BITS = 32

HEADER = data.StructLayout({"fingerprint": 32, "argument": 32, "sequence": 8, "op": 8, "item_bits": 8, "reply_bits": 8})


class LinkOp(IntEnum):
    """Ops below 16 go to the core."""

    IDENTIFY = 0x80
    SET_FINGERPRINT = 0x81


class LinkStatus(IntEnum):
    OK = 0
    CORRUPT = 1
    STALE = 2


def describe(config: Any) -> bytes:
    """A configuration as `IDENTIFY` reports it: its class, then its fields as numbers."""
    return " ".join([type(config).__name__, *(str(int(value)) for value in astuple(config))]).encode()
