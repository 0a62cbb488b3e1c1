# amaranth: UnusedElaboratable=no
"""A third kind of core, which this file alone defines, goes through everything that the two real ones do."""

import shutil
import subprocess
from dataclasses import MISSING, dataclass, fields, replace
from typing import ClassVar

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import data, enum, wiring

from graymem import GraymemError, ImageMemory, MemoryConfig, Target, generate
from graymem.boards.catalog import BOARDS
from graymem.boards.kinds import KINDS, config_from
from graymem.boards.kinds.kind import Job, Kind
from graymem.boards.mapping import Usage
from graymem.boards.planner import plan_for
from graymem.boards.presets import PRESETS
from graymem.designs import design_for, exportable
from graymem.device.connection import connect
from graymem.export import export
from graymem.hw.link.protocol import describe
from graymem.hw.shell.ports import Reply, Request, core_ports
from graymem.model.config import Status
from graymem.model.recognizer.config import RecognizerConfig
from graymem.sim.board import SimulatedBoard


@dataclass(frozen=True, kw_only=True)
class Negative:
    bits: int

    def describe(self):
        return f"{self.bits}-bit negatives"


@dataclass(frozen=True, kw_only=True)
class NegativeConfig(Negative):
    kind: ClassVar[str] = "negative"
    capacity: int


class Op(enum.IntEnum):
    INVERT = 0


class NegativeCore(wiring.Component):
    """Inverts as many items as the command's argument says."""

    def __init__(self, config):
        self.config = config
        super().__init__(core_ports(config.bits, config.bits, data.StructLayout({"status": 3})))

    def elaborate(self, platform):
        m = Module()
        left, busy = Signal(range(self.config.capacity + 1)), Signal()
        m.d.comb += [
            self.command.ready.eq(~busy),
            self.i.ready.eq((left != 0) & ~self.o.valid),
            self.result.valid.eq(busy & (left == 0) & ~self.o.valid),
        ]
        with m.If(self.command.valid & ~busy):
            m.d.sync += busy.eq(1), left.eq(self.command.payload.argument), self.result.payload.status.eq(Status.OK)
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += self.o.valid.eq(1), self.o.payload.eq(~self.i.payload), left.eq(left - 1)
        with m.If(self.abort & (left != 0)):
            m.d.sync += left.eq(0), self.result.payload.status.eq(Status.ABORTED)
        with m.If(self.result.valid & self.result.ready):
            m.d.sync += busy.eq(0)
        return m


class NegativeKind(Kind):
    role, ops = "a negative", Op
    shape_class, config_class, job_class = Negative, NegativeConfig, Job

    def core(self, config):
        return NegativeCore(config)

    def usage(self, config, chip):
        return Usage(1500 + config.capacity, 0, 0, 0)

    def cycles(self, config):
        return 2 * config.capacity + 2

    def cycles_per_byte(self, config):
        return 16 / config.bits

    def vectors(self, config):
        items = np.arange(config.capacity) % 2**config.bits
        request = Request(Op.INVERT, len(items), items, config.bits, len(items), config.bits)
        return [(request, Reply(2**config.bits - 1 - items, Status.OK, self.cycles(config)))]

    def most_images(self, job):
        return 60_000


JOB = Job(Negative(bits=5), 40)


@pytest.fixture
def kind():
    KINDS.append(NegativeKind())
    yield KINDS[-1]
    KINDS.pop()


def test_it_is_planned(kind):
    assert plan_for("hx8k", JOB.shape, 40).config == NegativeConfig(bits=5, capacity=40)
    with pytest.raises(GraymemError, match=r"logic cells of 4,488.*2,988 such images; the board hx8k"):
        plan_for("icebreaker", JOB.shape, 4000)


@pytest.mark.parametrize("link", [False, True], ids=["simulated", "over the link"])
def test_it_is_driven(kind, link):
    on = SimulatedBoard(design_for(JOB, "icebreaker")) if link else "sim"
    with connect(Target(on), JOB) as connection:
        ((request, expected),) = kind.vectors(connection.config)
        (reply,) = connection.run(1, lambda device: None, [request])
    assert (reply.items.tolist(), reply.result) == (expected.items.tolist(), expected.result)
    if link:
        with pytest.raises(GraymemError, match="is a negative, and this job needs an image memory"):
            ImageMemory.learn(generate(2, (4, 4)), on=on)
        with pytest.raises(GraymemError, match="holds 40 images, not 41"), connect(Target(on), replace(JOB, count=41)):
            pass


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
def test_it_is_exported(kind, tmp_path):
    export(*exportable(JOB), tmp_path, "core")
    subprocess.run(["iverilog", "-g2012", "-o", "bench", "core_tb.v", "core.v"], cwd=tmp_path, check=True)
    assert "PASS" in subprocess.run(["vvp", "bench"], cwd=tmp_path, capture_output=True, text=True).stdout


def test_its_source_is_not_assumed_unchanged(kind):
    """The cache skips elaboration by a key that covers only graymem's own source."""
    assert kind.recipe(JOB) is None
    assert PRESETS["hx8k"].kind.recipe(BOARDS["hx8k"]) == repr(BOARDS["hx8k"])


@pytest.mark.parametrize("name", PRESETS)
def test_a_board_says_what_it_holds(name):
    config = PRESETS[name].config
    assert config_from(describe(config)) == config


def test_a_board_is_known_by_names_and_not_by_their_order():
    assert config_from(b"memory capacity=3 height=4 width=5") == MemoryConfig(width=5, height=4, capacity=3)
    for newer in (b"memory capacity=3 height=4 width=5 colours=3", b"camera capacity=1"):
        with pytest.raises(GraymemError, match="upgrade graymem"):
            config_from(newer)


def test_the_defaults_that_programmed_boards_leave_unsaid_never_change():
    released = {
        MemoryConfig: {
            "planes": 4, "coupled": 1, "fraction_bits": 3, "step_shift": 3, "dense": 0, "lanes": 1,
            "learn_words": 1, "learn_pairs": 0,
        },
        RecognizerConfig: {
            "width": 128, "height": 128, "window": 24, "stride": 8, "pool": 2, "orientations": 16, "steps": 0,
            "strength": 6, "anisotropy": 4, "fuzziness": 1, "edge_levels": 1, "lanes": 1, "banks": 1, "top": 4,
        },
    }  # fmt: skip
    for config_class, defaults in released.items():
        now = {field.name: field.default for field in fields(config_class) if field.default is not MISSING}
        assert now.items() >= defaults.items()
