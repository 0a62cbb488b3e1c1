"""Cores that hold contents from power-up, through resets and on RAM that is slow to wake."""

import numpy as np
import pytest
from amaranth import Fragment, Module, Mux, Signal
from amaranth.sim import Simulator as AmaranthSimulator
from conformance import check_learning, check_recall, model_learn, random_images

from graymem import MemoryConfig
from graymem.hw.lib.ram import WARM_UP_CYCLES
from graymem.hw.memory import requests
from graymem.hw.memory.commands import Op
from graymem.hw.memory_core import MemoryCore
from graymem.hw.shell.axi import AxiCore
from graymem.hw.shell.ports import Request
from graymem.model.config import Status
from graymem.sim import Simulator
from graymem.sim.platform import SimulationPlatform

MARGIN = 14
ENGINES = pytest.mark.parametrize(
    "config",
    [
        MemoryConfig(width=4, height=3, planes=2, capacity=3, lanes=3, evidence=False),
        MemoryConfig(width=4, height=3, planes=2, capacity=3, lanes=3, dense=True, coupled=False),
    ],
    ids=["factored", "dense"],
)


def preloaded(config):
    images = random_images(config, 3, 0)
    learnt = model_learn(config, images, MARGIN)
    assert learnt.status == Status.OK
    return MemoryCore(config, preload=requests.preload(config, learnt.weights, MARGIN)), images, learnt.weights


@ENGINES
def test_a_reset_leaves_no_half_written_table_in_use(config):
    core, images, weights = preloaded(config)
    device, recall = Simulator(core), requests.recall(config, images[1])
    assert device.reset(recall, after=20) is None
    check_recall(device, config, weights, images[1])

    noise = np.random.default_rng(0).integers(1, 9, (config.planes, config.pixels, config.row_length))
    for job in (Request(Op.LEARN, 3), requests.write_weights(config, noise)[0], requests.store(config, images)[2]):
        cycles = device.run([job])[0].cycles
        # The third cycle is the one in which a command takes effect.
        for after in {*range(3, 12), *range(12, cycles - 4, 7)}:
            check_learning(device, config, images, MARGIN)
            assert device.reset(job, after=after) is None
            assert requests.result_of(device.run([recall])[0]).status == Status.REFUSED, (job.op, after)

    check_learning(device, config, images, MARGIN)
    assert device.reset(recall, after=20) is None
    check_recall(device, config, weights, images[1])


class SlowToWake(SimulationPlatform):
    """As an iCE40's block RAM, which reads zero at first."""

    def single_port_ram(self, ram):
        m, age = Module(), Signal(range(1501), reset_less=True)
        m.d.sync += age.eq(age + (age < 1500))
        m.d.comb += ram.read_data.eq(Mux(age < 1500, 0, ram.plain(m, self, ram.address, ram.address, ram.write_data)))
        return m


@ENGINES
def test_the_first_recall_waits_for_the_ram(config, monkeypatch):
    monkeypatch.setattr("graymem.sim.interpreted.SimulationPlatform", SlowToWake)
    core, images, weights = preloaded(config)
    probe = images[1].copy()
    probe[0, 0] ^= 1
    expected, _ = check_recall(Simulator(core, compiled=False), config, weights, probe, every_step=False)
    assert expected.candidate == 1


def test_axi_handshakes_are_low_until_warm_and_in_reset():
    axi = AxiCore(MemoryCore(MemoryConfig(width=2, height=2, planes=1, capacity=2)))
    m = Module()
    m.submodules.axi = axi
    handshakes = [axi.s_axis_command_tready, axi.s_axis_data_tready, axi.m_axis_data_tvalid, axi.m_axis_result_tvalid]

    async def tick(context, cycles):
        for level in (1, 0) * cycles:
            context.set(axi.aclk, level)

    def levels(context):
        return [context.get(signal) for signal in handshakes]

    async def bench(context):
        context.set(axi.aresetn, 1)
        await tick(context, WARM_UP_CYCLES - 1)
        assert levels(context) == [0, 0, 0, 0]
        # Each of these leaves another of the four high.
        for high, command in enumerate([None, Op.STORE, Op.READ_WEIGHTS, Op.SET_THRESHOLD]):
            await tick(context, 1)
            context.set(axi.s_axis_command_tdata, command or 0)
            context.set(axi.s_axis_command_tvalid, command is not None)
            await tick(context, 20)
            assert levels(context) == [place == high for place in range(4)]
            context.set(axi.aresetn, 0)
            for _ in range(3):
                assert levels(context) == [0, 0, 0, 0]
                await tick(context, 1)
            context.set(axi.s_axis_command_tvalid, 0)
            context.set(axi.aresetn, 1)

    simulator = AmaranthSimulator(Fragment.get(m, SimulationPlatform()))
    simulator.add_testbench(bench)
    simulator.run()
