"""The image memory on gateware, simulated or on a board."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..device.connection import Connection, fingerprint_of
from ..hw.memory import requests
from ..hw.memory.commands import Op
from ..hw.shell.ports import Device, Reply, Request
from ..model.arrays import Levels, Mask
from ..model.config import ITERATION_LIMIT, MemoryConfig, Status
from ..model.errors import GraymemError
from ..model.recall import Outcome
from .contents import Contents
from .recalling import Options

_BATCH_PIXELS = 2**22


class RecallGateware:
    """A back end that loads its device with `contents` whenever they are not there already."""

    def __init__(self, connection: Connection[MemoryConfig], contents: Contents) -> None:
        self._connection, self._contents = connection, contents
        self.config = connection.config
        self._learning_cycles = 0

    def learn(self) -> int:
        """Learn on the gateware, and check every weight against the model's. Gives the cycles."""
        replies = self._connection.run(self._fingerprint, self._learn, requests.read_weights(self.config), fresh=True)
        expected = requests.expected_table(self.config, self._contents.weights)
        if wrong := np.count_nonzero(requests.table_of(self.config, replies)[..., : expected.shape[2]] != expected):
            self._connection.device.set_fingerprint(0)
            raise GraymemError(f"{wrong:,} of the {expected.size:,} weights learnt by the gateware are not the model's")
        return self._learning_cycles

    def recall(self, probes: Levels, known: Mask | None, options: Options) -> list[Outcome]:
        outcomes = []
        batch = max(1, _BATCH_PIXELS // self.config.pixels)
        for start in range(0, len(probes), batch):
            jobs = [
                requests.recall(self.config, probes[number], None if known is None else known[number], options.graded)
                for number in range(start, min(start + batch, len(probes)))
            ]
            replies = self._run([Request(Op.SET_STEP_LIMIT, options.step_limit), *jobs])[1:]
            for job, outcome in zip(jobs, map(requests.outcome_of, replies), strict=True):
                outcomes.append(self._traced(job, outcome) if options.trace else outcome)
        return outcomes

    def _traced(self, job: Request, outcome: Outcome) -> Outcome:
        """The core keeps only its latest state, so stop it after each step in turn."""
        states = []
        for limit in range(outcome.steps + 1):
            stop = [Request(Op.SET_STEP_LIMIT, limit), replace(job, follows=True), *requests.read_state(self.config)]
            states.append(requests.state_of(self.config, self._run(stop)[2:]))
        return replace(outcome, trajectory=np.array(states, np.int16))

    def _run(self, jobs: list[Request]) -> list[Reply]:
        # A chip learns faster than the line could bring it the weights; a simulator is the other way round. Rows that
        # were left unfinished depend on the counters' width, and took longest.
        written = self._connection.simulated or not self._contents.weights.proven
        return self._connection.run(self._fingerprint, self._write if written else self._learn, jobs)

    @cached_property
    def _fingerprint(self) -> int:
        contents = self._contents
        return fingerprint_of(contents.pictures.images.tobytes(), f"{contents.margin} {contents.iterations}")

    def _learn(self, device: Device) -> None:
        contents, images = self._contents, self._contents.pictures.images
        finished = contents.weights.proven
        limit = min(contents.recipe.iteration_limit if finished else contents.iterations, ITERATION_LIMIT)
        replies = device.run(requests.store(self.config, images) + requests.learn(len(images), contents.margin, limit))
        result = requests.result_of(replies[-1])
        endings = (Status.OK,) if finished else (Status.NOT_CONVERGED, Status.OVERFLOW)
        if result.status not in endings or result.count != contents.iterations:
            raise GraymemError(
                f"the gateware's learning ended as {Status(result.status).name} after {result.count:,} iterations, "
                f"and the model's {'as OK' if finished else 'unfinished'} after {contents.iterations:,}; "
                "store the images again for this gateware"
            )
        self._learning_cycles = sum(reply.cycles for reply in replies)

    def _write(self, device: Device) -> None:
        config, images = self.config, self._contents.pictures.images
        patterns = requests.store(config, images) if config.dense else []
        table = requests.write_weights(config, requests.expected_table(config, self._contents.weights))
        device.run([*patterns, *table, Request(Op.VOUCH if self._contents.weights.proven else Op.USE, len(images))])
