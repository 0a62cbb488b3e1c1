"""The frames of the serial protocol, for the gateware and the driver alike."""

from dataclasses import fields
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
    """Ops that fit the core's `command` port go to it."""

    IDENTIFY = 0x80
    SET_FINGERPRINT = 0x81


class LinkStatus(IntEnum):
    OK = 0
    CORRUPT = 1
    STALE = 2


def describe(config: Any) -> bytes:
    """A configuration as `IDENTIFY` reports it: its kind's name, and `field=number` for each that is not the default.

    So a field that is added later, with a default that keeps today's behaviour, leaves a programmed board in use.
    """
    values = {field: getattr(config, field.name) for field in fields(config)}
    named = (f"{field.name}={int(value)}" for field, value in values.items() if value != field.default)
    return " ".join([config.kind, *named]).encode()
