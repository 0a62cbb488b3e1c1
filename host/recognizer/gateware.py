"""The recognizer on gateware, simulated or on a board."""

import numpy as np

from ..device.connection import Connection, fingerprint_of
from ..hw.recognizer.commands import RESULT, Op
from ..hw.recognizer.requests import fill, request
from ..hw.shell.ports import Device, Reply
from ..model.arrays import Array, Levels
from ..model.config import Status
from ..model.errors import GraymemError
from ..model.recognizer.config import RecognizerConfig
from ..model.recognizer.search import Answer

_CODES_AT_ONCE = 32  # a fault on the line costs no more than these
_FRAMES_AT_ONCE = 256


class SearchGateware:
    """A back end that uploads `codes` whenever its device does not hold them already."""

    def __init__(self, connection: Connection[RecognizerConfig], codes: Levels) -> None:
        self._connection, self._codes = connection, codes
        self._config = connection.config
        self._fingerprint = fingerprint_of(codes.tobytes())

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
