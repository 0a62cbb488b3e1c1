"""The recognizer on gateware, simulated or on a board."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..device.connection import Connection, connect, fingerprint_of
from ..device.target import Target
from ..hw.recognizer.commands import RESULT, Op
from ..hw.recognizer.requests import fill, request
from ..hw.shell.ports import Device, Reply
from ..model.arrays import Array, Levels
from ..model.config import Status
from ..model.errors import GraymemError
from ..model.recognizer.config import MAX_CAPACITY, MAX_TOP, RecognizerConfig
from ..model.recognizer.verdict import VERIFIED
from .back_end import Answer, Model, check_fit

_CODES_AT_ONCE = 32  # a fault on the line costs no more than these
_FRAMES_AT_ONCE = 256


class Gateware:
    """A back end that uploads the model's codes whenever its device does not hold them already."""

    def __init__(self, connection: Connection, model: Model) -> None:
        self._connection, self._codes = connection, model.codes
        self._config: RecognizerConfig = connection.config
        self._fingerprint = fingerprint_of(model.codes.tobytes())

    def store(self, frames: Levels) -> int:
        """Code and store the frames on the gateware, and check every symbol. Gives the cycles."""
        replies: list[Reply] = []

        def code_and_store(device: Device) -> None:
            replies[:] = self._fill(device, Op.STORE, frames, 1)
            codes = np.concatenate([reply.items for reply in replies])
            if wrong := np.count_nonzero(codes != self._codes.ravel()):
                raise GraymemError(f"{wrong:,} of the gateware's {codes.size:,} symbols are not the model's")

        self._connection.run(self._fingerprint, code_and_store, [], fresh=True)
        return sum(reply.cycles for reply in replies)

    def answer(self, frames: Levels, top: int) -> list[Answer]:
        answers = []
        for first in range(0, len(frames), _FRAMES_AT_ONCE):
            jobs = [request(self._config, Op.INSPECT, frame[None]) for frame in frames[first:][:_FRAMES_AT_ONCE]]
            for reply in map(_checked, self._connection.run(self._fingerprint, self._upload, jobs)):
                code, matches = np.split(reply.items, [self._config.hypercolumns])
                indexes, scores = matches.reshape(-1, 2)[: min(top, len(self._codes))].T
                answers.append(Answer(code.astype(np.uint8), indexes, scores, reply.cycles))
        return answers

    def _upload(self, device: Device) -> None:
        self._fill(device, Op.UPLOAD, self._codes, _CODES_AT_ONCE)

    def _fill(self, device: Device, op: Op, batch: Array, at_once: int) -> list[Reply]:
        return [_checked(reply) for reply in device.run(fill(self._config, op, batch, at_once))][1::2]


def _checked(reply: Reply) -> Reply:
    if (status := RESULT.from_bits(reply.result).status) != Status.OK:
        raise GraymemError(f"the gateware ended a command with the status {Status(status).name}")
    return reply


def sized_config(model: Model, top: int = 1) -> RecognizerConfig:
    """Gateware for a job. Sizes are rounded up, so that like jobs share one compiled simulator."""
    capacity = min(max(1024, 1 << (len(model.codes) - 1).bit_length()), MAX_CAPACITY)
    return RecognizerConfig.holding(model.encoding, capacity, min(max(VERIFIED, top), MAX_TOP))


@contextmanager
def open_gateware(target: Target, model: Model, top: int = 1) -> Iterator[Gateware]:
    with connect(target, RecognizerConfig, lambda: sized_config(model, top)) as connection:
        check_fit(model, connection.config, top)
        yield Gateware(connection, model)
