"""Test vectors for an exported memory core: requests, and what the model says of each."""

from typing import Any

import numpy as np

from ....hw import memory_timing as timing
from ....hw.memory import requests
from ....hw.memory.commands import RESULT, Op
from ....hw.shell.ports import Reply, Request
from ....model.arrays import Array, Levels
from ....model.config import MemoryConfig, Status
from ....model.learning import learn, width_option
from ....model.plasma import generate
from ....model.recall import Dynamics, start_states
from ....model.weights import Weights, to_patterns
from ..kind import Exchange

_IMAGES, _ITERATIONS, _STEPS = 4, 8, 4  # few, so that an event-driven simulator gets through them


def learning_vectors(config: MemoryConfig) -> list[Exchange]:
    """Stores and learns a few images, and then recalls them."""
    images = generate(min(_IMAGES, config.capacity), config.size, config.levels)
    margin = config.default_margin(len(images))
    widths = width_option(config.dense, config.weight_bits)
    learnt = learn(to_patterns(images, config), margin, iteration_limit=_ITERATIONS, **widths)
    *preparation, learning = requests.store(config, images) + requests.learn(len(images), margin, _ITERATIONS)
    exchanges = [(request, _reply(timing.store_cycles(config, _IMAGES))) for request in preparation]
    cycles = 2 * timing.learning_cycles(config, learnt)
    exchanges.append((learning, _reply(cycles, status=learnt.status, count=learnt.iterations)))
    return exchanges + recall_vectors(config, images, learnt.weights)


def recall_vectors(config: MemoryConfig, images: Levels, weights: Weights) -> list[Exchange]:
    """An exact copy, a noisy one, one with pixels missing, and a stranger."""
    stranger = generate(1, config.size, config.levels, seed=1)[0]
    scattered = generate(1, config.size, 256, seed=2)[0] & 1
    probes = [(images[0], None), (images[-1] ^ scattered, None), (stranger, None)]
    dynamics = Dynamics(weights, config)
    exchanges = [(Request(Op.SET_STEP_LIMIT, _STEPS), _reply(0))]
    for probe, known in [*probes, (images[len(images) // 2], scattered > 0)]:
        start = start_states(probe.reshape(1, -1), None if known is None else known.reshape(1, -1), config)
        (outcome,) = dynamics.run(start, step_limit=_STEPS, trace=True)
        found = outcome.candidate is not None
        reply = _reply(
            timing.recall_cycles(config, _STEPS),
            outcome.pixels,
            status=Status.OK if outcome.settled else Status.NOT_SETTLED,
            count=outcome.steps,
            found=found,
            accepted=outcome.accepted(0),
            index=outcome.candidate or 0,
            lead=0 if config.dense else outcome.lead,
        )
        assert outcome.trajectory is not None
        lowest_plane = outcome.trajectory[-1, 0].astype(np.int64) % (1 << config.state_bits)
        exchanges.append((requests.recall(config, probe, known), reply))
        exchanges.append((requests.read_state(config)[0], _reply(config.pixels, lowest_plane)))
    return exchanges


def _reply(cycles: int, items: Array | None = None, **fields: Any) -> Reply:
    result = RESULT.const({name: int(value) for name, value in fields.items()}).as_bits()
    return Reply(np.zeros(0, int) if items is None else items, result, cycles)
