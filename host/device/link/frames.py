"""Requests as bytes for the line, and bytes from the line as replies."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np
from cobs import cobs

from ...hw.link.protocol import HEADER, MAGIC, LinkStatus
from ...hw.shell.ports import Reply, Request
from ...hw.shell.stopwatch import CYCLE_BITS
from ...model.arrays import Array

_IDENTITY = struct.Struct("<2sBBII")
_TAIL = CYCLE_BITS // 8 + 1


class LinkFault(Exception):
    """Something was lost or garbled on the line, and trying again may help."""


@dataclass(frozen=True)
class Identity:
    version: int
    receive_bytes: int
    fingerprint: int
    description: bytes


def pack(items: Array, bits: int) -> bytes:
    spread = np.unpackbits(items.astype("<u4").reshape(-1, 1).view(np.uint8), axis=1, count=bits, bitorder="little")
    return np.packbits(spread, bitorder="little").tobytes()


def unpack(content: bytes, count: int, bits: int) -> Array:
    spread = np.unpackbits(np.frombuffer(content, np.uint8), count=count * bits, bitorder="little")
    return np.asarray(spread.reshape(count, bits) @ (1 << np.arange(bits)))


def _sealed(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(4, "little")


def request_frame(request: Request, sequence: int, fingerprint: int) -> bytes:
    fields = {"fingerprint": fingerprint, "sequence": sequence}
    fields |= {name: int(getattr(request, name)) for name in ("argument", "op", "item_bits", "reply_bits")}
    header = sum(value << HEADER[name].offset for name, value in fields.items()).to_bytes(HEADER.size // 8, "little")
    return bytes(cobs.encode(_sealed(header) + _sealed(pack(request.items, request.item_bits)))) + b"\0"


def open_reply(frame: bytes, sequence: int) -> bytes:
    """What lies between a reply's sequence number and its CRC, if the board obeyed the request."""
    try:
        content = bytes(cobs.decode(frame))
    except cobs.DecodeError as error:
        raise LinkFault("a reply was garbled") from error
    if len(content) < 5 + _TAIL or _sealed(content[:-4]) != content:
        raise LinkFault("a reply was garbled")
    if content[0] != sequence:
        raise LinkFault("a reply was lost")
    if (status := content[-5]) != LinkStatus.OK:
        raise LinkFault("the board's contents changed" if status == LinkStatus.STALE else "a request was garbled")
    return content[1:-4]


def identity_of(body: bytes) -> tuple[Identity, int]:
    """Also gives the length of the core's results, which is what remains."""
    if len(body) < _IDENTITY.size or not body.startswith(MAGIC):
        raise LinkFault("the reply was not an identity")
    _, version, length, receive_bytes, fingerprint = _IDENTITY.unpack_from(body)
    end = _IDENTITY.size + length
    return Identity(version, receive_bytes, fingerprint, body[_IDENTITY.size : end]), len(body) - end - _TAIL


def reply_of(body: bytes, request: Request, result_bytes: int) -> Reply:
    """A command that was refused or aborted has fewer items than were asked for."""
    packed, result = body[: -_TAIL - result_bytes], body[-_TAIL - result_bytes : -_TAIL]
    items = unpack(packed, min(request.reply_items, 8 * len(packed) // request.reply_bits), request.reply_bits)
    return Reply(items, int.from_bytes(result, "little"), int.from_bytes(body[-_TAIL:-1], "little"))
