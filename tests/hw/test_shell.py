"""The command shell, around a toy datapath with more ops than four bits hold."""

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import data, wiring
from testbench import receive, run, send

from graymem import MemoryConfig
from graymem.hw.memory.commands import Op as MemoryOp
from graymem.hw.memory.datapath import MemoryDatapath
from graymem.hw.memory_core import MemoryCore
from graymem.hw.shell.commands import CommandSet, IntEnum, StatusCode
from graymem.hw.shell.ports import Request, command_layout
from graymem.hw.shell.shell import CommandShell
from graymem.model.config import Status
from graymem.sim import Simulator


class Op(IntEnum, shape=7):
    SET_OFFSET = 0
    ADD = 100


RESULT = data.StructLayout({"status": StatusCode, "offset": 8})
COMMANDS = CommandSet(ops=Op, jobs=[Op.ADD], input_bits=8, output_bits=8, result=RESULT)


class Adder(wiring.Component):
    def __init__(self):
        super().__init__(COMMANDS.datapath_ports())

    def elaborate(self, platform):
        m, control, left = Module(), self.control, Signal(32)
        m.d.comb += control.allow.SET_OFFSET.eq(control.argument < 256), control.allow.ADD.eq(1)
        with m.If(control.obey.SET_OFFSET):
            m.d.sync += self.result.offset.eq(control.argument)
        with m.If(control.obey.ADD):
            m.d.sync += left.eq(control.argument)
        with m.Elif(self.i.valid & self.i.ready):
            m.d.sync += left.eq(left - 1)
        working = control.run.ADD & (left != 0)
        m.d.comb += self.i.ready.eq(working & self.o.ready), self.o.valid.eq(working & self.i.valid)
        m.d.comb += self.o.payload.eq(self.i.payload + self.result.offset), control.done.eq(left == 0)
        return m


def status_of(reply):
    return RESULT.from_bits(reply.result).status


@pytest.mark.parametrize("options", [{}, {"half_rate": True}, {"prompt_abort": True}], ids=str)
def test_a_toy_core_obeys_refuses_and_aborts(options):
    job = Request(Op.ADD, 20, np.arange(20), 8, 20, 8)
    with Simulator(CommandShell(COMMANDS, Adder, **options), compiled=False, stall=0.3, cycle_limit=999) as core:
        # The third op has the same low four bits as ADD.
        replies = core.run([Request(Op.SET_OFFSET, 7), Request(Op.SET_OFFSET, 256), Request(Op.ADD % 16, 1), job])
        assert list(map(status_of, replies)) == [Status.OK, Status.REFUSED, Status.REFUSED, Status.OK]
        assert replies[-1].items.tolist() == list(range(7, 27))
        cut = core.abort(job, after=15)
        assert status_of(cut) == Status.ABORTED
        assert 0 < len(cut.items) < 20
        assert core.run([job])[0].items.tolist() == list(range(7, 27))


def test_wide_ops_leave_the_documented_bits_where_they_are():
    assert Request(MemoryOp.USE, 3).command == 6 | 3 << 4
    command = command_layout(Op).from_bits(Request(Op.ADD, 2**32 - 1).command)
    assert (command.op, command.argument, command.op_high) == (100 % 16, 2**32 - 1, 100 // 16)
    with pytest.raises(ValueError, match="4 to 7 bits, not 8"):
        command_layout(8)


def test_the_shaped_statuses_are_the_models():
    assert {code.name: code for code in StatusCode} == {status.name: status for status in Status}


def test_waveforms_show_ops_and_statuses_by_name(tmp_path):
    core = MemoryCore(MemoryConfig(width=2, height=1, planes=1, capacity=1, evidence=False))
    with Simulator(core, compiled=False, vcd=tmp_path / "core.vcd") as simulator:
        simulator.run([Request(MemoryOp.SET_MARGIN, 0), Request(15)])
    assert {"sSET_MARGIN", "sREFUSED"} <= set((tmp_path / "core.vcd").read_text().split())


def test_a_datapath_runs_without_the_shell():
    datapath = MemoryDatapath(MemoryConfig(width=2, height=1, planes=1, capacity=1, evidence=False))

    async def start(context, op):
        context.set(datapath.control.run, {})
        context.set(datapath.control.clear, 1)
        await context.tick().repeat(2)
        context.set(datapath.control.clear, 0)
        context.set(datapath.control.run, {op.name: 1})

    async def bench(context):
        await start(context, MemoryOp.WRITE_WEIGHTS)
        await send(context, datapath.i, [5, 9])
        await context.tick().until(datapath.control.done)
        await start(context, MemoryOp.READ_WEIGHTS)
        assert await receive(context, datapath.o, 2) == [5, 9]

    run(datapath, bench)
