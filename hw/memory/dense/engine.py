"""The dense engine's parts, joined, and the stored patterns that they read."""

import numpy as np
from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed, thermometer
from ...lib.ram import DualPortRam
from ...lib.stage import Stage
from ..interfaces import Preload, engine_ports, finding_ports
from ..table import pack_words
from .learner import DenseLearner
from .sieve import Sieve
from .sweep import DenseSweep


class DenseEngine(wiring.Component):
    """Stores, learns and sweeps on n×n weights. The patterns lie in RAM as columns: a pixel's bit in every image."""

    def __init__(self, config: MemoryConfig, preload: Preload | None = None) -> None:
        self._config, self._preload = config, preload
        super().__init__(engine_ports(config, table_users=2))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.learner = learner = DenseLearner(config)
        m.submodules.sweep = sweep = DenseSweep(config)
        m.submodules.sieve = sieve = Sieve(config)
        wiring.connect(m, wiring.flipped(self.learn), learner.job)
        wiring.connect(m, wiring.flipped(self.table[0]), learner.table)
        wiring.connect(m, wiring.flipped(self.table[1]), sweep.table)
        wiring.connect(m, wiring.flipped(self.sweep.states), sweep.states)
        wiring.connect(m, wiring.flipped(self.sweep.updated), sweep.updated)

        used = delayed(m, thermometer(self.settings.images, config.capacity))
        m.d.comb += [
            learner.settings.eq(self.settings),
            learner.used.eq(used),
            sieve.used.eq(used),
            sieve.states.valid.eq(sweep.updated.valid),
            sieve.states.payload.eq(sweep.updated.payload),
            sweep.active.eq(self.sweep.active),
            sweep.loading.eq(self.sweep.loading),
            self.sweep.changed.eq(sweep.changed),
        ]
        m.d.comb += [getattr(self.sweep, name).eq(getattr(sieve, name)) for name in finding_ports(config)]

        codes, finished = self.store.codes, self.store.done
        stored = codes.valid & codes.ready
        pixel, last_pixel = counter(m, "pixel", config.pixels, stored)
        m.d.comb += codes.ready.eq(self.store.run & ~finished)
        with m.If(stored & last_pixel):
            m.d.sync += finished.eq(1)
        writing = Stage(m, "given", pixel=pixel, codes=codes.payload).then("writing")
        slot = Signal(config.capacity)
        m.d.sync += slot.eq(Mux(stored, 1 << self.settings.argument, 0))
        write_data = writing.codes.replicate(config.capacity)

        # The learner reads a column at two stages of its pipeline; a second copy is cheaper than a delay line.
        copies = {
            "early": (learner.early_pixel, [learner.early_column]),
            "late": (Mux(self.learn.run, learner.late_pixel, sieve.pixel), [learner.late_column, sieve.column]),
        }
        for name, (address, readers) in copies.items():
            m.submodules[name] = ram = DualPortRam(
                depth=config.pixels, width=len(write_data), lanes=config.capacity, init=self._first_patterns()
            )
            m.d.comb += ram.writes(writing.pixel, write_data, slot), ram.reads(address)
            by_plane = Cat(ram.read_data[plane :: config.planes] for plane in range(config.planes))
            m.d.comb += [reader.eq(by_plane) for reader in readers]
        return m

    def _first_patterns(self) -> list[int]:
        if self._preload is None:
            return []
        bits = (self._preload.weights.patterns > 0).astype(np.uint8)
        return pack_words(bits.transpose(2, 1, 0).reshape(self._config.pixels, -1), 1)
