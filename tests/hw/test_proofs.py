"""Yosys's SAT solver on the gateware. Each proof runs again with a planted bug, which it must find."""

import pytest
from amaranth import Assert, Assume, Cat, Module, Mux, ResetSignal, Signal
from amaranth.back import rtlil
from planted import with_bug

from graymem import GraymemError, MemoryConfig
from graymem.boards.tools import run_yosys
from graymem.hw.lib.pipeline import delayed, delayed_flag
from graymem.hw.lib.stage import Stage
from graymem.hw.memory import update
from graymem.hw.memory.factored import counters
from graymem.hw.memory_core import MemoryCore
from graymem.hw.recognizer.core import RecognizerCore
from graymem.hw.shell import shell
from graymem.model.config import Network
from graymem.model.recognizer.config import RecognizerConfig

_TINY = {"width": 2, "height": 1, "planes": 1, "capacity": 1, "weight_bits": 2, "fraction_bits": 0, "coupled": False}
_ONE_WINDOW = {"width": 4, "height": 4, "window": 4, "stride": 2, "orientations": 4, "capacity": 2, "top": 1}
CORES = {
    "factored": lambda: MemoryCore(MemoryConfig(**_TINY, evidence=False)),
    "dense": lambda: MemoryCore(MemoryConfig(**_TINY, dense=True)),
    "recognizer": lambda: RecognizerCore(RecognizerConfig(**_ONE_WINDOW, verdict=False)),
}


def holds(m, inputs, folder, method="-tempinduct -maxsteps 24"):
    """Whether the assertions hold for any `inputs`: by induction for ever, unless `method` bounds the check."""
    m.d.comb += Assume(~ResetSignal())
    (folder / "top.il").write_text(
        rtlil.convert(m, ports=[getattr(port, "as_value", lambda p=port: p)() for port in inputs])
    )
    script = "read_rtlil top.il; prep -flatten -top top; memory_map; opt -fast; async2sync; chformal -lower; "
    try:
        run_yosys(f"{script}sat {method} -prove-asserts -set-assumes -set-init-zero -verify", folder, "proving")
    except GraymemError as error:
        assert "proof did fail" in str(error)
        assert "maximum number of time steps" not in (folder / "yosys.log").read_text()
        return False
    return True


def update_is_its_definition(source, folder, fraction_bits=3, step_shift=3):
    network, m = Network(width=2, height=1, fraction_bits=fraction_bits, step_shift=step_shift), Module()
    m.submodules.update = part = source.SaturatingUpdate(network, 29)
    one, size = network.one, (abs(part.sum) + (1 << step_shift >> 1)) >> step_shift
    moved = part.state + Mux(part.keep, 0, Mux(part.sum < 0, -size, size))
    given = Stage(m, "defined", wanted=Mux(moved > one, one, Mux(moved < -one, -one, moved))).flag(valid=1)
    due = given.then("due", part.LATENCY)
    m.d.comb += Assume(abs(part.state) <= one)
    with m.If(due.valid):
        m.d.comb += Assert(part.updated == due.wanted), Assert(abs(part.updated) <= one)
    return holds(m, [part.state, part.sum, part.keep], folder)


def counter_never_wraps_unflagged(source, folder, bits):
    """Unless `full` has been raised, a row's next word has the same signs, and counters that are not zero."""
    m = Module()
    m.submodules.counters = part = source.Counters(
        MemoryConfig(width=4, height=4, capacity=2, lanes=2, weight_bits=bits)
    )
    busy = part.o.valid | delayed_flag(m, part.o.valid)
    loaded, signs = Signal(), Signal(2)
    with m.If(part.i.valid & part.loading):
        m.d.sync += loaded.eq(1), signs.eq(~part.i.payload.bits)
    # What the learner keeps to: it waits for a word's `full`, stops on it, and clears it only between rows.
    with m.If(part.i.valid & ~part.loading):
        m.d.comb += Assume(loaded & ~part.full & ~busy & (part.i.payload.bits == ~signs))
    with m.If(part.clear):
        m.d.sync += loaded.eq(0)
    with m.If(loaded):
        for entry, sign in zip(part.word, signs, strict=True):
            m.d.comb += Assert((entry[-1] == sign) & entry[:-1].any())
    # The invariant that carries the induction across idle cycles.
    with m.If(loaded & ~busy & ~part.full):
        m.d.comb += Assert(~Cat(tally.owed & (abs(tally.entry) == 2**bits - 1) for tally in part.tallies).any())
    return holds(m, [part.i.valid, part.i.payload, part.loading, part.clear], folder)


def outputs_hold_while_stalled(core, folder, *, bounded):
    """By induction for `o` and for the result's status. The rest of the result is checked from reset, bounded."""
    m = Module()
    m.submodules.core = core
    result = core.result.payload.as_value() if bounded else core.result.payload.status
    for stream, payload in ((core.o, core.o.payload), (core.result, result)):
        before = delayed(m, payload)
        with m.If(delayed_flag(m, stream.valid & ~stream.ready)):
            m.d.comb += Assert(stream.valid & (payload == before))
    inputs = [
        core.command.valid,
        core.command.payload,
        core.i.valid,
        core.i.payload,
        core.o.ready,
        core.result.ready,
        core.abort,
    ]
    return holds(m, inputs, folder, *["-tempinduct-baseonly -maxsteps 44"] * bounded)


@pytest.mark.parametrize(("fraction_bits", "step_shift"), [(3, 3), (0, 0), (6, 9)])
def test_update(tmp_path, fraction_bits, step_shift):
    assert update_is_its_definition(update, tmp_path, fraction_bits, step_shift)


def test_update_with_halves_rounded_up(tmp_path):
    assert not update_is_its_definition(with_bug(update, "max(half - 1, 0)", "half"), tmp_path)


@pytest.mark.parametrize("bits", [1, 2, 7])
def test_counters(tmp_path, bits):
    assert counter_never_wraps_unflagged(counters, tmp_path, bits)


def test_counters_that_overlook_the_negative_limit(tmp_path):
    assert not counter_never_wraps_unflagged(with_bug(counters, "tally.entry == -limit", "0"), tmp_path, 2)


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("bounded", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_streams(tmp_path, core, bounded):
    assert outputs_hold_while_stalled(CORES[core](), tmp_path, bounded=bounded)


@pytest.mark.slow
def test_streams_of_a_recognizer_that_judges(tmp_path):
    """By induction only. Unrolled for 44 cycles, the judge's memories are more than the solver can hold."""
    assert outputs_hold_while_stalled(RecognizerCore(RecognizerConfig(**_ONE_WINDOW)), tmp_path, bounded=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("core", "right", "wrong"),
    [
        ("factored", "m.If(self.result.ready)", "m.If(1)"),
        ("recognizer", "m.If(self.result.ready)", "m.If(1)"),
        ("recognizer", " & ~control.busy", ""),
    ],
    ids=["a result that does not wait", "the recognizer's too", "a result before KEEP has recounted"],
)
def test_streams_with_a_faulty_shell(tmp_path, monkeypatch, core, right, wrong):
    monkeypatch.setattr(shell.CommandShell, "elaborate", with_bug(shell, right, wrong).CommandShell.elaborate)
    assert not outputs_hold_while_stalled(CORES[core](), tmp_path, bounded=True)
