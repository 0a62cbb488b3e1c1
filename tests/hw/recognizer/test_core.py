"""The core against the model: every symbol, index, score and cycle."""

from dataclasses import replace

import numpy as np
import pytest

from graymem import samples
from graymem.boards.presets import PRESETS
from graymem.hw.recognizer.commands import GIVES_CODES, RESULT, STORES, Op
from graymem.hw.recognizer.core import RecognizerCore
from graymem.hw.recognizer.requests import request
from graymem.hw.recognizer.timing import command_cycles
from graymem.hw.shell.ports import Request
from graymem.model.config import Status
from graymem.model.recognizer.coding import encode, expand
from graymem.model.recognizer.config import RecognizerConfig
from graymem.model.recognizer.mapping import gabor_bank
from graymem.sim import Simulator

ICEBREAKER, ULX3S = (PRESETS[f"{board}-recognizer"].config for board in ("icebreaker", "ulx3s"))
TINY = RecognizerConfig(width=12, height=8, window=4, stride=2, orientations=8, capacity=11, lanes=4, banks=3, top=3)
SMALL = {
    "banks that do not divide the capacity": TINY,
    "local, no pool": replace(TINY, width=6, height=6, pool=1, coded=4, lanes=2, banks=2, orientations=16),
    "regularised twice": replace(TINY, width=8, coded=0, steps=2, orientations=4, banks=1, top=1),
    "three edge levels": replace(TINY, width=10, coded=7, edge_levels=3, fuzziness=0, lanes=12, banks=1),
    "one hypercolumn": replace(TINY, width=8, window=8, pool=4, stride=4, coded=0, steps=1, lanes=1, banks=1),
}
LARGE = {
    "icebreaker": ICEBREAKER,
    "ulx3s": ULX3S,
    "local, regularised": replace(ICEBREAKER, capacity=40, coded=196, steps=2),
    "wide": RecognizerConfig(
        width=96, height=40, window=16, stride=4, pool=1, orientations=32, edge_levels=2, capacity=20, lanes=7, banks=4
    ),
}


def hard_frames(config):
    """Two photographs, noise, blanks, the strongest edges, and stripes on which every window ties."""
    shape = (config.height, config.width)
    strongest = 255 * (gabor_bank(config)[1] > 0).repeat(config.pool, 0).repeat(config.pool, 1)
    return np.stack(
        [
            *samples.photographs(2, shape[::-1], 256),
            np.random.default_rng(0).integers(0, 256, shape),
            np.zeros(shape),
            np.full(shape, 255),
            np.tile(strongest, shape)[: shape[0], : shape[1]],
            255 - np.tile(strongest, shape)[: shape[0], : shape[1]],
            np.broadcast_to(np.arange(config.width) % config.stride * 20, shape),
        ]
    ).astype(np.uint8)


def expected(config, op, codes, stored):
    """The items for `codes`, with the matches taken from the paper's own bit vectors."""
    items = []
    for code in codes:
        items += code.tolist() * (op in GIVES_CODES)
        if op not in STORES:
            scores = (expand(stored, config) & expand(code, config)).sum(axis=1)
            ranked = [(index, scores[index]) for index in np.argsort(-scores, kind="stable")]
            items += np.ravel([*ranked, *[(0, 0)] * config.top][: config.top]).tolist()
    return items


def outcome(reply):
    result = RESULT.from_bits(reply.result)
    return result.status, result.count


def check_every_command(config, simulator, fill):
    frames = hard_frames(config)
    codes = encode(frames, config)
    rng = np.random.default_rng(1)
    filler = rng.permuted(codes[rng.integers(len(codes), size=fill)], axis=1)
    stored = codes[:0]
    for op, batch, its_codes in [
        (Op.STORE, frames[:1], codes[:1]),
        (Op.FIND, frames[:1], codes[:1]),
        (Op.UPLOAD, codes[:1], codes[:1]),  # a twin, which ties
        (Op.UPLOAD, filler, filler),
        (Op.STORE, frames[2:6], codes[2:6]),
        (Op.INSPECT, frames, codes),
        (Op.FIND, frames[3:6], codes[3:6]),
        (Op.MATCH, codes, codes),
        (Op.MATCH, codes[5:6], codes[5:6]),
        (Op.INSPECT, frames[5:6], codes[5:6]),
    ]:
        asked = request(config, op, batch)
        [reply] = simulator.run([asked])
        assert reply.items.tolist() == expected(config, op, its_codes, stored), op
        assert len(reply.items) == asked.reply_items
        if op in STORES:
            stored = np.concatenate([stored, its_codes])
        assert outcome(reply) == (Status.OK, len(stored))
        yield op, len(batch), len(stored), reply.cycles


@pytest.mark.parametrize("config", SMALL.values(), ids=SMALL)
def test_small_cores_equal_the_model_under_stalls(config):
    with Simulator(RecognizerCore(config), compiled=False, stall=0.3, cycle_limit=50_000) as simulator:
        assert len(list(check_every_command(config, simulator, fill=5))) == 10


@pytest.mark.parametrize("config", SMALL.values(), ids=SMALL)
def test_small_cores_take_the_cycles_stated(config):
    check_cycles(config, compiled=False, fill=3)


def check_cycles(config, *, compiled, fill):
    frame = hard_frames(config)[:1]
    code = encode(frame, config)
    with Simulator(RecognizerCore(config), compiled=compiled, cycle_limit=2_000_000) as simulator:
        simulator.run([request(config, Op.UPLOAD, code.repeat(fill, axis=0))])
        jobs = {Op.STORE: frame, Op.UPLOAD: code, Op.FIND: frame, Op.INSPECT: frame, Op.MATCH: code}
        cycles = {op: simulator.run([request(config, op, batch)])[0].cycles for op, batch in jobs.items()}
    assert cycles == {op: command_cycles(config, op, fill + 2) for op in jobs}
    return cycles


@pytest.mark.slow
@pytest.mark.parametrize("config", LARGE.values(), ids=LARGE)
def test_full_cores_equal_the_model_under_stalls(config):
    with Simulator(RecognizerCore(config), stall=0.2, cycle_limit=5_000_000) as simulator:
        *_, (_, _, stored, _) = check_every_command(config, simulator, fill=config.capacity - 6)
    assert stored == config.capacity


@pytest.mark.slow
@pytest.mark.parametrize(("config", "limit"), [(ICEBREAKER, 160_000), (ULX3S, 26_000)], ids=["icebreaker", "ulx3s"])
def test_presets_answer_in_time_with_a_full_memory(config, limit):
    assert check_cycles(config, compiled=True, fill=config.capacity - 2)[Op.FIND] <= limit


@pytest.mark.slow
def test_the_search_hides_behind_the_next_frame():
    frames = hard_frames(ULX3S)
    with Simulator(RecognizerCore(ULX3S), cycle_limit=2_000_000) as simulator:
        simulator.run([request(ULX3S, Op.UPLOAD, encode(frames, ULX3S).repeat(ULX3S.capacity // 8, axis=0))])
        [reply] = simulator.run([request(ULX3S, Op.FIND, frames)])
    assert reply.cycles == command_cycles(ULX3S, Op.FIND, ULX3S.capacity) + (len(frames) - 1) * ULX3S.pixels


def test_what_cannot_be_done_is_refused_and_changes_nothing():
    codes = encode(hard_frames(TINY), TINY)
    with Simulator(RecognizerCore(TINY), compiled=False, cycle_limit=5000) as simulator:
        replies = simulator.run(
            [
                request(TINY, Op.MATCH, codes[:1]),  # an empty memory
                request(TINY, Op.UPLOAD, codes),
                request(TINY, Op.UPLOAD, codes[:4]),  # one too many
                Request(Op.MATCH, 0),
                Request(Op.MATCH, 2**16 + 1),
                Request(15, 1),
                Request(Op.KEEP, 9),
                Request(Op.KEEP, 0),
                request(TINY, Op.UPLOAD, codes[2:3]),
                request(TINY, Op.MATCH, codes[:1]),
            ]
        )
    refused, done = Status.REFUSED, Status.OK
    assert [outcome(reply) for reply in replies] == [
        (refused, 0), (done, 8), *[(refused, 8)] * 5, (done, 0), (done, 1), (done, 1)
    ]  # fmt: skip
    assert replies[-1].items.tolist() == expected(TINY, Op.MATCH, codes[:1], codes[2:3])


@pytest.mark.parametrize("kept", [1, 3, 4, 8])
def test_keep_forgets_the_newest_patterns(kept):
    codes = encode(hard_frames(TINY), TINY)
    jobs = [request(TINY, Op.UPLOAD, codes), Request(Op.KEEP, kept), request(TINY, Op.UPLOAD, codes[7:])]
    with Simulator(RecognizerCore(TINY), compiled=False, cycle_limit=5000) as simulator:
        *_, reply = simulator.run([*jobs, request(TINY, Op.MATCH, codes)])
    assert reply.items.tolist() == expected(TINY, Op.MATCH, codes, codes[[*range(kept), 7]])


@pytest.mark.parametrize("op", [Op.STORE, Op.INSPECT])
def test_an_abort_at_any_stage_leaves_only_whole_patterns(op):
    frames = hard_frames(TINY)[:3]
    codes = encode(frames, TINY)
    length = command_cycles(TINY, op, 1)
    with Simulator(RecognizerCore(TINY), compiled=False, cycle_limit=5000) as simulator:
        for after in [10, length // 2, *range(length - 45, length + 4, 8)]:
            simulator.run([Request(Op.KEEP, 0), request(TINY, Op.UPLOAD, codes[:1])])
            status, count = outcome(simulator.abort(request(TINY, op, frames[1:]), after=after))
            assert status == Status.ABORTED
            [reply] = simulator.run([request(TINY, Op.MATCH, codes[1:2])])
            assert reply.items.tolist() == expected(TINY, Op.MATCH, codes[1:2], codes[:count])
        [reply] = simulator.run([request(TINY, Op.INSPECT, frames[:1])])
    assert reply.items.tolist() == expected(TINY, Op.INSPECT, codes[:1], codes[:count])
    assert count == (2 if op == Op.STORE else 1)
