"""Test vectors for an exported recognizer core: requests, and what the model says of each."""

import numpy as np

from ....hw.recognizer.commands import GIVES_CODES, RESULT, STORES, TAKES_CODES, Op
from ....hw.recognizer.requests import request
from ....hw.recognizer.timing import command_cycles
from ....hw.shell.ports import Reply, Request
from ....model.config import Status
from ....model.plasma import generate
from ....model.recognizer.coding import encode
from ....model.recognizer.config import RecognizerConfig
from ....model.recognizer.search import SearchModel
from ..kind import Exchange

_IMAGES = 16


def recognizer_vectors(config: RecognizerConfig) -> list[Exchange]:
    """Only three frames go in as pixels, so that an event-driven simulator gets through them."""
    frames = generate(min(_IMAGES, config.capacity), (config.width, config.height), 256)
    jobs = [(Op.STORE, frames[:1]), (Op.UPLOAD, frames[1:]), (Op.MATCH, frames)]
    jobs += [(Op.FIND, frames[-1:] ^ frames[:1] & np.uint8(31)), (Op.INSPECT, np.zeros_like(frames[:1]))]
    model, count = SearchModel(encode(frames, config), config), 0
    exchanges = [(Request(Op.KEEP, 0), Reply(np.zeros(0, int), _result(0), 0))]
    for op, batch in (job for job in jobs if len(job[1])):
        answers, items = model.answer(batch, config.top), []
        for answer in answers:
            matches = np.zeros((config.top, 2), int)
            matches[: len(answer.indexes)] = np.transpose([answer.indexes, answer.scores])
            items += answer.code.tolist() * (op in GIVES_CODES) + matches.ravel().tolist() * (op not in STORES)
        count += len(batch) * (op in STORES)
        asked = request(config, op, encode(batch, config) if op in TAKES_CODES else batch)
        cycles = len(batch) * command_cycles(config, op, count)
        exchanges.append((asked, Reply(np.array(items, int), _result(count), cycles)))
    return exchanges


def _result(count: int) -> int:
    return int(RESULT.const({"status": Status.OK.value, "count": count}).as_bits())
