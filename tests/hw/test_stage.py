"""Named stages: what they carry, the mismatches that they refuse, and the names that they leave in a netlist."""

import gc
import re
import warnings
from dataclasses import replace

import pytest
from amaranth import Fragment, Module, Signal
from amaranth.back import rtlil
from amaranth.hdl import UnusedElaboratable
from testbench import run

from graymem import MemoryConfig
from graymem.hw.lib.stage import Stage, tree_sum
from graymem.hw.link.link import SerialLink
from graymem.hw.memory.update import SaturatingUpdate
from graymem.hw.memory_core import MemoryCore
from graymem.hw.recognizer.core import RecognizerCore
from graymem.model.recognizer.config import RecognizerConfig

FACTORED = MemoryConfig(width=3, height=2, planes=2, capacity=9, lanes=5)
CORES = {
    "factored": lambda: MemoryCore(FACTORED),
    "dense": lambda: MemoryCore(replace(FACTORED, dense=True, coupled=False)),
    "recognizer": lambda: RecognizerCore(
        RecognizerConfig(width=8, height=8, window=4, stride=2, orientations=4, coded=0, steps=1, capacity=4, lanes=2)
    ),
}


@pytest.fixture
def abandoned():
    """Amaranth warns of the parts that a failed elaboration leaves unused, whenever they are collected."""
    yield
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusedElaboratable)
        gc.collect()


def trace(m, given, wanted, cycles):
    """`wanted` in each cycle, while `given` counts up from one."""
    seen = []

    async def bench(context):
        for number in range(1, cycles + 1):
            context.set(given, number)
            seen.append(context.get(wanted))
            await context.tick()

    run(m, bench)
    return seen


def test_a_value_keeps_step_with_what_is_computed_from_it_even_under_a_condition():
    m, number = Module(), Signal(8)
    given = Stage(m, "given", number=number)
    added = tree_sum(given, "added", [given.number] * 3)
    with m.If(0):
        twice = added.then("subtracted", twice=added.total - added.number).expect(3).twice
    assert trace(m, number, twice, 6) == [0, 0, 0, 2, 4, 6]


@pytest.mark.parametrize(("cycles", "period"), [(1, 3), (2, 3), (4, 3), (8, 3), (3, 1)])
def test_a_held_value_arrives_with_its_strobe_and_stays_for_the_period(cycles, period):
    m, number = Module(), Signal(8)
    given = Stage(m, "given", number=number).flag(strobe=(number - 1) % period == 0)
    later = given.then("later", cycles).hold("number", "strobe", period)
    assert trace(m, number, later.number, cycles + 9)[cycles:] == [1 + n // period * period for n in range(9)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda first, second: first.b, "b is wanted before"),
        (lambda first, second: second.then("third", c=first.a + second.b), "in cycle 1 from first_a, of cycle 0"),
        (lambda first, second: second.put(c=[tree_sum(first, "sum", [first.a] * 4).total]), "of cycle 2"),
        (lambda first, second: second.expect(2), "second comes after 1 cycles, but its latency is given as 2"),
        (lambda first, second: second.until(first), "first would come before second"),
    ],
    ids=["too early", "two cycles mixed", "a branch that is late", "a wrong latency", "backwards"],
)
@pytest.mark.usefixtures("abandoned")
def test_a_mismatch_is_refused(mistake, message):
    first = Stage(Module(), "first", a=Signal(4))
    with pytest.raises(ValueError, match=message):
        mistake(first, first.then("second", b=~first.a))


@pytest.mark.parametrize(
    ("core", "latency", "wrong"),
    [
        ("dense", "memory.update.SaturatingUpdate.LATENCY", SaturatingUpdate.LATENCY + 1),
        ("dense", "memory.dense.row.weight_latency", lambda config: 3),
        ("factored", "memory.neuron.sum_latency", lambda config: 9),
        ("factored", "memory.factored.margins.fetch_latency", lambda config: 1),
        ("factored", "lib.ram.READ_LATENCY", 2),
        ("recognizer", "recognizer.banks.bank_latency", lambda config: 7),
    ],
)
@pytest.mark.usefixtures("abandoned")
def test_a_core_with_a_wrong_latency_does_not_elaborate(monkeypatch, core, latency, wrong):
    monkeypatch.setattr(f"graymem.hw.{latency}", wrong)
    with pytest.raises(ValueError, match="cycle"):
        Fragment.get(CORES[core](), None)


@pytest.mark.parametrize("core", CORES)
def test_every_wire_has_a_name_that_says_something(core):
    netlist = rtlil.convert(SerialLink(CORES[core](), divisor=4))
    names = {re.sub(r"\$\d+$", "", name) for name in re.findall(r"^ *wire .*\\(\S+)$", netlist, re.MULTILINE)}
    assert {"addressed_valid", "arrived_word", "arrived_stored"} & names
    assert {name for name in names if re.fullmatch(r"\$signal|\$like|delayed|held|flags|register|q", name)} == set()
