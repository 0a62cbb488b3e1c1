"""Holding a memory core to the model, on any device."""

import numpy as np

from graymem.hw.memory import requests
from graymem.hw.memory.commands import Op
from graymem.hw.shell.ports import Request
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
        assert found.lead == (0 if config.dense else expected.lead)
        if expected.settled:
            break
    return expected, found
