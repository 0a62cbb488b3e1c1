"""The evidence stage, the second try and the verdict in gateware, against the model."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from conformance import check_answer, check_learning, load

from graymem import MemoryConfig, damage, generate, samples
from graymem.hw.memory import requests
from graymem.hw.memory.commands import Op
from graymem.hw.memory_core import MemoryCore
from graymem.hw.shell.ports import Request
from graymem.memory.evaluation import DAMAGES
from graymem.model.answer import network_alone
from graymem.model.config import Status
from graymem.model.evidence import by_edges, by_levels
from graymem.model.evidence.gallery import Gallery
from graymem.model.evidence.rules import first_failure
from graymem.sim import Simulator

WIDE = MemoryConfig(width=20, height=16, capacity=6, lanes=6, recall_only=True)
MEDIUM = {
    "a lane for each image": WIDE,
    "groups, 256 levels": replace(WIDE, planes=8, capacity=7, lanes=3, learners=1, shift_range=3),
    "compact": replace(WIDE, lanes=2, compact=True, shift_range=1),
}


def probes_for(images, levels, rng, count):
    """Every kind of damage, alone and in pairs, to stored images and to blends of two, which lie near the bars."""
    kinds = list(DAMAGES.values())
    for _ in range(count):
        first, second = images[rng.integers(len(images), size=2)]
        share, known = rng.choice([0, 0, 0, 0.3, 0.5]), None
        stranger = generate(1, first.shape[::-1], levels, seed=int(rng.integers(1 << 30)))[0]
        probe = np.rint((1 - share) * first + share * (second, stranger)[rng.integers(2)]).astype(np.uint8)
        for _ in range(rng.integers(1, 3)):
            probes, masks = kinds[rng.integers(len(kinds))](probe[None], levels, rng)
            probe, known = probes[0], known if masks is None else masks[0]
        yield probe, known


def extremes(images, levels):
    """Flat frames, a checkerboard, no pixel known, one pixel known, a stranger, and exact copies."""
    shape = images.shape[1:]
    flat = [np.full(shape, level, np.uint8) for level in (0, levels // 2, levels - 1)]
    squares = ((np.indices(shape) // 2).sum(axis=0) % 2 * (levels - 1)).astype(np.uint8)
    one = np.arange(images[0].size).reshape(shape) == 1
    plain = [*flat, squares, generate(1, shape[::-1], levels, seed=77)[0], images[0], images[-1]]
    return [*((probe, None) for probe in plain), (images[-1], np.zeros(shape, bool)), (images[-1], one)]


def near_twins(config):
    """Photographs, with a copy of one, and one that differs from another in a corner."""
    images = samples.photographs(config.capacity, config.size, config.levels, seed=3)
    images[3], images[4] = images[1], images[2]
    images[4, :6, :6] = images[0, :6, :6]
    return images


@pytest.mark.parametrize("config", list(MEDIUM.values()), ids=list(MEDIUM))
def test_every_rule_decides_as_in_the_model(config):
    rng, images, failures, answers = np.random.default_rng(0), near_twins(config), Counter(), []
    shifted = np.roll(images[:1], 1, axis=2)
    sets = [(images, ()), (images, "aab" + "c" * (len(images) - 3)), (np.concatenate([images[:2], shifted]), ())]
    with Simulator(MemoryCore(config), stall=0.2) as device:
        for stored, classes in [*sets, (images[:1], ()), (np.zeros_like(images[:2]), ())]:
            check = load(device, config, stored, classes)
            cases = [*extremes(stored, config.levels), *probes_for(stored, config.levels, rng, 20 * len(stored))]
            for number, (probe, known) in enumerate(cases):
                options = {"retry": [None, False, None][number % 3], "graded": number % 7 == 6 and known is not None}
                answers.append(check(probe, known, pixels=number % 2 == 0, **options)[0])
    for evidence in (answer.evidence for answer in answers):
        failures[first_failure(by_levels.RULES, evidence.levels.figures)] += 1
        failures[evidence.edges and first_failure(by_edges.RULES, evidence.edges.figures)] += 1
    assert [rule.failure for rule in (*by_levels.RULES, *by_edges.RULES) if not failures[rule.failure]] == []
    assert {(answer.cued, answer.evidence.decision.borne_out) for answer in answers} == {(0, 0), (0, 1), (1, 1)}
    assert len({answer.evidence.decision.finding.shift for answer in answers}) >= 9


@pytest.mark.parametrize(
    "config",
    [
        MemoryConfig(width=6, height=5, planes=2, capacity=3, lanes=2, learners=1, shift_range=1),
        MemoryConfig(width=1, height=2, planes=1, capacity=1),
        MemoryConfig(width=4, height=3, planes=2, capacity=2, coupled=False, compact=True, shift_range=0),
    ],
    ids=MemoryConfig.describe,
)
def test_what_the_core_learns_has_its_evidence_in_amaranths_simulator(config):
    images = generate(config.capacity, config.size, config.levels)
    with Simulator(MemoryCore(config), compiled=False, stall=0.3, cycle_limit=50_000) as device:
        learnt, _ = check_learning(device, config, images, config.default_margin(len(images)))
        model = network_alone(learnt.weights, config), Gallery(images, config.levels)
        assert check_answer(device, config, *model, images[-1])[0].evidence.exact
        assert check_answer(device, config, *model, np.roll(images[0], 1, axis=1) ^ 1, pixels=False)[0].evidence.edges


def test_an_abort_or_a_reset_leaves_nothing_behind_and_stalls_change_no_count():
    config, rng = WIDE, np.random.default_rng(1)
    images = near_twins(config)
    probe = damage.relight(np.roll(images[5], 2, axis=1), offset=20)
    with Simulator(MemoryCore(config)) as device:
        expected, cycles = load(device, config, images)(probe)
        assert expected.cued and expected.evidence.decision.finding.shift == (2, 0)
    with Simulator(MemoryCore(config), stall=0.4) as device:
        check, job = load(device, config, images), requests.recall(config, probe, retry=None)
        for after in rng.integers(1, cycles + 1500, 40).tolist():
            if after % 2:
                result = requests.result_of(device.abort(job, after=after))
                assert (result.status, result.accepted) == (Status.ABORTED, 0)
            else:
                assert device.reset(job, after=after) is None
                device.run([Request(Op.VOUCH, len(images))])
            assert check(probe, pixels=False)[1] == cycles


def test_what_a_core_lacks_is_refused():
    def statuses(config, *jobs):
        with Simulator(MemoryCore(config)) as device:
            return [requests.result_of(reply).status for reply in device.run([Request(*job) for job in jobs])]

    empty = [(Op.NAME,), (Op.STORE,), (Op.LEARN, 1), (Op.SET_CLASS, 6), (Op.SET_CLASS, 7 << 16)]
    assert statuses(WIDE, *empty, (Op.SET_CLASS, 5 | 6 << 16)) == [Status.REFUSED] * 5 + [Status.OK]
    plain = replace(WIDE, evidence=False)
    assert statuses(plain, (Op.USE, 1), (Op.NAME,), (Op.SET_CLASS,)) == [Status.OK, Status.REFUSED, Status.REFUSED]
