"""The link's parts against the libraries that hosts use, in Amaranth's simulator."""

import zlib

import numpy as np
import pytest
from amaranth import Module
from cobs import cobs
from testbench import receive, run, send

from graymem.hw.link.bits import BitReader, BitWriter
from graymem.hw.link.cobs import CobsDecoder, CobsEncoder
from graymem.hw.link.protocol import HEARTBEAT
from graymem.hw.link.queue import ReceiveQueue
from graymem.hw.link.uart import UartReceiver, UartTransmitter

FRAMES = [
    b"\0",
    b"\0\0a\0",
    b"a" * 253,
    b"b" * 254 + b"\0",
    b"c" * 255,
    b"d" * 254,
    np.random.default_rng(0).bytes(900),
]


def tokens(frames):
    return [token for frame in frames for token in [*({"data": byte} for byte in frame), {"end": 1}]]


def frames_of(received):
    frames = [b""]
    for token in received:
        frames[-1:] = [frames[-1], b""] if token.end else [frames[-1] + bytes([token.data])]
    return frames[:-1]


def test_decoder_after_garbage():
    decoder = CobsDecoder()
    line = b"\0\0\x09ab\0\0" + b"".join(cobs.encode(frame) + b"\0" for frame in FRAMES)

    async def check(context):
        assert frames_of(await receive(context, decoder.o, 3 + len(tokens(FRAMES)))) == [b"ab", *FRAMES]

    async def feed(context):
        await send(context, decoder.i, line)

    run(decoder, feed, check)


def test_encoder_under_back_pressure():
    encoder = CobsEncoder()

    async def check(context):
        line = b""
        while line.count(0) < len(FRAMES) + 2:
            line += bytes(await receive(context, encoder.o, 1, stall=0.9))
            await context.tick().repeat(4)
        assert [cobs.decode(frame) for frame in line.split(b"\0")] == [b"", b"", *FRAMES, b""]
        assert line.startswith(b"\0" + HEARTBEAT + b"\0")

    async def feed(context):
        await send(context, encoder.i, tokens([b"", *FRAMES]), stall=0)

    run(encoder, feed, check)


def test_queue_holds_all_but_one_byte():
    queue = ReceiveQueue(16)

    async def bench(context):
        for start in (0, 100):
            await send(context, queue.i, range(start, start + 15))
            assert await receive(context, queue.o, 15) == list(range(start, start + 15))

    run(queue, bench)


@pytest.mark.parametrize("divisor", [10, 13])
@pytest.mark.parametrize("error", [-0.025, 0, 0.025])
def test_receiver_bears_a_clock_error_and_a_glitch(divisor, error):
    receiver, message = UartReceiver(divisor), b"\x00\xff\x55\x80\x01"

    async def line(context):
        glitch = [(1, 3), (0, 0.2), (1, 3)]
        for level, bits in glitch + [
            (level, 1) for byte in message for level in (0, *(byte >> n & 1 for n in range(8)), 1)
        ]:
            context.set(receiver.rx, level)
            await context.delay(bits * divisor * 1e-8 * (1 + error))

    async def check(context):
        assert bytes(await receive(context, receiver.o, len(message))) == message

    run(receiver, line, check)


def test_transmitter_leaves_no_gaps():
    transmitter, levels = UartTransmitter(4), []

    async def feed(context):
        await send(context, transmitter.i, b"\x01\xc0", stall=0)

    async def check(context):
        await context.tick().until(~transmitter.tx)
        for _ in range(22):
            levels.append(context.get(transmitter.tx))
            await context.tick().repeat(4)

    run(transmitter, feed, check)
    assert "".join(map(str, levels)) == "0100000001" + "0000000111" + "11"


@pytest.mark.parametrize("flip", [0, 0x10])
def test_reader_checks_zlibs_crc(flip):
    reader, frame = BitReader(), bytes([7 ^ flip, 200]) + zlib.crc32(bytes([7, 200])).to_bytes(4, "little")

    async def feed(context):
        await send(context, reader.i, tokens([frame]))

    async def check(context):
        assert np.packbits(await receive(context, reader.o, 48), bitorder="little").tobytes() == frame
        await context.tick().until(reader.ended)
        await context.tick().repeat(2)
        assert context.get(reader.crc_good) == (not flip)

    run(reader, feed, check)


def test_writer_appends_zlibs_crc():
    m = Module()
    m.submodules.writer = writer = BitWriter()
    bodies = [b"gray", b"\0"]

    async def feed(context):
        for body in bodies:
            for port, bit in [*((writer.put, byte >> n & 1) for byte in body for n in range(8)), (writer.seal, 0)]:
                context.set(port, 1)
                context.set(writer.bit, bit)
                await context.tick().until(writer.ready)
                context.set(port, 0)

    async def check(context):
        assert frames_of(await receive(context, writer.o, 15)) == [
            body + zlib.crc32(body).to_bytes(4, "little") for body in bodies
        ]

    run(m, feed, check)
