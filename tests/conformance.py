"""Holding a memory core to the model, on any device."""

from functools import partial

import numpy as np

from graymem.hw.memory import requests
from graymem.hw.memory.commands import Op
from graymem.hw.memory_timing import worst_naming_cycles, worst_recall_cycles
from graymem.hw.shell.ports import Request
from graymem.model.answer import Options, answer, network_alone
from graymem.model.evidence.gallery import Gallery
from graymem.model.learning import learn
from graymem.model.recall import Dynamics, start_states
from graymem.model.weights import to_patterns


def random_images(config, count, seed):
    return np.random.default_rng(seed).integers(
        config.levels, size=(count, config.height, config.width), dtype=np.uint8
    )


def model_learn(config, images, margin, iteration_limit=200):
    widths = {"weight_bits" if config.dense else "counter_bits": config.weight_bits}
    return learn(to_patterns(images, config), margin, iteration_limit=iteration_limit, **widths)


def check_learning(device, config, images, margin, iteration_limit=200):
    """Learn on both. Gives the model's result and the gateware's cycles."""
    expected = model_learn(config, images, margin, iteration_limit)
    replies = device.run(requests.store(config, images) + requests.learn(len(images), margin, iteration_limit))
    result = requests.result_of(replies[-1])
    assert (result.status, result.count) == (expected.status, expected.iterations)
    table = requests.table_of(config, device.run(requests.read_weights(config)))
    wanted = requests.expected_table(config, expected.weights)
    np.testing.assert_array_equal(table[..., : wanted.shape[2]], wanted)
    return expected, replies[-1].cycles


def check_recall(device, config, weights, probe, known=None, *, graded=False, step_limit=6, every_step=True):
    """Recall on both, stopping after each step in turn to compare the state. Gives both last outcomes."""
    dynamics = Dynamics(weights, config)
    start = start_states(probe.reshape(1, -1), None if known is None else known.reshape(1, -1), config, graded)
    for limit in range(0 if every_step else step_limit, step_limit + 1):
        (expected,) = dynamics.run(start, step_limit=limit, trace=True)
        job = [Request(Op.SET_STEP_LIMIT, limit), requests.recall(config, probe, known, graded)]
        _, reply, *states = device.run(job + requests.read_state(config))
        found = requests.outcome_of(reply)
        np.testing.assert_array_equal(requests.state_of(config, states), expected.trajectory[-1])
        np.testing.assert_array_equal(found.pixels, expected.pixels)
        assert (found.steps, found.settled, found.candidate) == (expected.steps, expected.settled, expected.candidate)
        assert found.lead == expected.lead * config.measures_lead
        if expected.settled:
            break
    return expected, found


def load(device, config, images, classes=()):
    """Write what the model learns. Gives a function that holds a core with evidence to the model on one probe."""
    weights, gallery = (
        model_learn(config, images, config.default_margin(len(images))).weights,
        Gallery(images, config.levels, classes),
    )
    table = requests.write_weights(config, requests.expected_table(config, weights))
    device.run(
        [*table, *requests.set_classes(gallery.labels), Request(Op.VOUCH if weights.proven else Op.USE, len(images))]
    )
    return partial(check_answer, device, config, network_alone(weights, config), gallery)


def check_answer(device, config, network, gallery, probe, known=None, *, pixels=True, retry=None, **options):
    """Gives the model's answer, and the cycles of NAME."""
    options = Options(
        **{"step_limit": 6} | options, retry=config.coupled if retry is None else retry, shift_range=config.shift_range
    )
    (expected,) = answer(network, gallery, probe[None], None if known is None else known[None], options)
    finding, borne_out, _ = expected.evidence.decision
    (named,) = device.run([requests.name(config, probe, known)])
    result, label = requests.result_of(named), borne_out * gallery.labels[finding.leader]
    assert requests.judgement_of(named) == (borne_out, finding.leader, finding.shift, label, False), expected.evidence
    assert (result.status, result.found, result.index, len(named.items)) == (
        0,
        borne_out,
        borne_out * finding.leader,
        0,
    )
    assert named.cycles <= worst_naming_cycles(config)
    if pixels:
        job = [
            Request(Op.SET_STEP_LIMIT, options.step_limit),
            requests.recall(config, probe, known, options.graded, retry=retry),
        ]
        _, reply = device.run(job)
        found, wanted = requests.outcome_of(reply), expected.outcome
        assert requests.judgement_of(reply) == expected.judgement(gallery)
        np.testing.assert_array_equal(found.pixels, wanted.pixels)
        for field in ("steps", "settled", "candidate"):
            assert getattr(found, field) == getattr(wanted, field), field
        assert found.lead == wanted.lead * config.measures_lead
        assert reply.cycles <= worst_recall_cycles(config, options.step_limit)
    return expected, named.cycles
