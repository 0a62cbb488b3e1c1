"""Testbench helpers for Amaranth's simulator: streams with seeded stalls, under a cycle limit."""

import random

from amaranth import Const, Fragment
from amaranth.sim import Simulator

from graymem.sim.platform import SimulationPlatform


def run(design, *benches, cycle_limit=200_000):
    async def watchdog(context):
        await context.delay(cycle_limit * 1e-8)
        raise TimeoutError(f"still running after {cycle_limit} cycles")

    simulator = Simulator(Fragment.get(design, SimulationPlatform()))
    simulator.add_clock(1e-8)
    simulator.add_testbench(watchdog, background=True)
    for bench in benches:
        simulator.add_testbench(bench)
    simulator.run()


async def send(context, stream, payloads, stall=0.3):
    dice = random.Random(1)
    for payload in payloads:
        while dice.random() < stall:
            await context.tick()
        context.set(stream.payload, payload)
        context.set(stream.valid, 1)
        await context.tick().until(stream.ready)
        context.set(stream.valid, 0)


async def receive(context, stream, count, stall=0.3):
    dice, payloads = random.Random(2), []
    while len(payloads) < count:
        if not isinstance(stream.ready, Const):
            context.set(stream.ready, dice.random() >= stall)
        *_, moved, payload = await context.tick().sample(stream.valid & stream.ready, stream.payload)
        payloads += [payload] * moved
    if not isinstance(stream.ready, Const):
        context.set(stream.ready, 0)
    return payloads
