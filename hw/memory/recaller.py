"""The control of recall, for either engine: pixels in, steps until the state settles, pixels out."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.config import PATIENCE, MemoryConfig
from ..lib.pipeline import counter, delayed, flags, flow
from ..lib.ram import FrameMemory
from .gray import gray_code, gray_decode
from .interfaces import job, settings_layout, states_layout, sweep_port


class Recaller(wiring.Component):
    """Runs RECALL: one sweep loads the probe, more follow until it settles, and then the pixels leave on `o`.

    Bit 0 of the argument asks for a graded start. `dump` is READ_STATE, which gives one plane's states.

    While `expected` is valid, the network has `PATIENCE` steps to settle on that image. Failing that, `cued` rises, and
    a second set of pixels is loaded and given back.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
            "settings": In(settings_layout(config)),
            "recall": Out(job(pixels=In(stream.Signature(config.planes + 1)), settled=Out(1), steps=Out(16))),
            "expected": In(flow(range(config.capacity))),
            "reached": Out(1),
            "cued": Out(1),
            "dump": Out(job()),
            "o": Out(stream.Signature(max(config.planes, config.state_bits))),
            "sweep": In(sweep_port(config)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, sweep, pixels = self._config, self.sweep, self.recall.pixels
        m.submodules.memory = memory = FrameMemory(depth=config.pixels, shape=states_layout(config))
        wiring.connect(m, wiring.flipped(sweep.updated), memory.i)
        states = memory.o.payload

        moving = Signal(config.planes, init=(1 << config.planes) - 1)  # a probe is not known to be at rest
        with m.If(sweep.updated.valid):
            m.d.sync += moving.eq(moving | sweep.changed)
        was_moving = delayed(m, moving.any())
        began_moving = delayed(m, moving.any() & ~was_moving & ~sweep.loading)
        with m.If(began_moving):
            m.d.sync += self.recall.steps.eq(self.recall.steps + 1)
        moving_layers = moving.any() if config.coupled else moving
        settled = (~moving_layers | Mux(self.settings.proven, sweep.on_pattern, 0)).all()

        _, last_pixel = counter(m, "pixel", config.pixels, pixels.valid & pixels.ready)
        taking, giving = flags("taking", "giving")
        stepped, sweeps_left = Signal(name="stepped"), Signal(16, reset_less=True, name="sweeps_left")
        _, impatient = counter(m, "sweeps", PATIENCE + 2, sweep.closed)
        out_of_sweeps = delayed(m, sweeps_left == 0) | (impatient & self.expected.valid) | self.cued
        m.d.comb += self.reached.eq(self.recall.settled & sweep.found & (sweep.index == self.expected.payload))
        dumped = states[self.settings.argument[: (config.planes - 1).bit_length()]].as_unsigned()
        level = gray_decode(Cat(~state[-1] & state.any() for state in states))
        m.d.comb += [
            sweep.active.eq(self.recall.run),
            sweep.loading.eq(~stepped),
            sweep.states.payload.eq(Mux(stepped, states, self._start(pixels.payload))),
            self.o.payload.eq(Mux(self.dump.run, dumped, level)),
            sweep.states.valid.eq((taking & pixels.valid) | (memory.o.valid & ~giving)),
            pixels.ready.eq(taking & sweep.states.ready),
            self.o.valid.eq(memory.o.valid & giving),
            memory.o.ready.eq(Mux(giving, self.o.ready, sweep.states.ready)),
        ]
        m.d.sync += memory.play.eq(0)
        with m.If(pixels.valid & pixels.ready & last_pixel):
            m.d.sync += taking.eq(0)

        with m.FSM():
            with m.State("idle"):
                m.d.sync += sweeps_left.eq(self.settings.step_limit)
                with m.If(self.recall.run):
                    m.d.sync += taking.eq(1)
                    m.next = "sweep"
                with m.If(self.dump.run):
                    m.d.sync += memory.play.eq(1), giving.eq(1)
                    m.next = "give"
            with m.State("sweep"):
                with m.If(sweep.closed):
                    m.d.sync += self.recall.settled.eq(settled | self.cued), memory.play.eq(not config.evidence)
                    m.next = "decide"
            with m.State("decide"):
                m.d.sync += stepped.eq(1), moving.eq(0), sweeps_left.eq(sweeps_left - 1)
                m.d.sync += memory.play.eq(config.evidence)  # a cycle later, once it is known that no cue follows
                m.next = "sweep"
                with m.If(self.recall.settled | out_of_sweeps):
                    with m.If(self.expected.valid & ~self.reached & ~self.cued):
                        m.d.sync += self.cued.eq(1), taking.eq(1), stepped.eq(0), memory.play.eq(0)
                        m.d.sync += self.recall.steps.eq(self.recall.steps + 1)
                    with m.Else():
                        m.d.sync += giving.eq(1)
                        m.next = "give"
            with m.State("give"):
                with m.If(self.o.valid & self.o.ready & memory.last):
                    m.next = "done"
            with m.State("done"):
                m.d.comb += self.recall.done.eq(1), self.dump.done.eq(1)
        return m

    def _start(self, pixel: Value) -> Value:
        config, graded = self._config, self.settings.argument[0] & ~self.cued
        states = []
        for plane, bit in enumerate(gray_code(pixel[:-1])):
            flat, sloped = (Mux(bit, size, -size) for size in (config.start(plane, g) for g in (False, True)))
            state = Mux(pixel[-1], 0, Mux(graded, sloped, flat))
            states.append((state | Const(0, signed(config.state_bits)))[: config.state_bits])
        return Cat(states)
