import shutil
import subprocess
from dataclasses import replace

import pytest

from graymem import GraymemError, Recognizer, samples
from graymem.boards.build import build
from graymem.boards.catalog import BOARDS
from graymem.boards.kinds import kind_of
from graymem.boards.planner import shortfalls
from graymem.boards.presets import PRESETS
from graymem.boards.resources import usage
from graymem.designs import exportable
from graymem.export import export
from graymem.hw.recognizer.commands import RESULT
from graymem.hw.recognizer.core import RecognizerCore
from graymem.model.recognizer.config import Encoding, RecognizerConfig
from graymem.recognizer.planning import plan_for

SMALL = RecognizerConfig(width=20, height=16, window=8, stride=4, steps=1, capacity=20, lanes=5, banks=2)


@pytest.mark.parametrize("name", ["icebreaker-recognizer", "ulx3s-recognizer"])
def test_the_planner_gives_a_preset_that_holds_the_job(name):
    preset = PRESETS[name]
    assert plan_for(preset.board, Encoding(), 900) == preset
    assert not shortfalls(preset)


def test_the_planner_says_how_many_images_fit():
    # Three lanes make 66 words of 15 bits, and each of two banks has two SPRAMs, which hold 32,768 of those.
    config = plan_for(BOARDS["icebreaker"], Encoding.choose("local"), 992).config
    assert (config.lanes, config.banks, config.verdict) == (3, 2, True)
    with pytest.raises(GraymemError, match="What fits: 992 such images"):
        plan_for(BOARDS["icebreaker"], Encoding.choose("local"), 1000)
    with pytest.raises(GraymemError, match="block RAMs"):
        plan_for(BOARDS["icebreaker"], Encoding(steps=8), 1)


def test_the_planner_leaves_the_verdict_out_only_for_lack_of_room():
    regularised = Encoding.choose("local", steps=1)
    assert plan_for(BOARDS["icebreaker"], Encoding.choose("local"), 900).config.verdict
    assert [plan_for(BOARDS[name], regularised, 900).config.verdict for name in ("icebreaker", "ulx3s")] == [
        False,
        True,
    ]


@pytest.mark.slow
def test_a_planned_design_routes_with_the_blocks_planned():
    design = plan_for(BOARDS["icebreaker"], Encoding.choose("local", steps=1), 900)
    built, planned = build(design), usage(design)._asdict()
    assert planned.pop("cells") == pytest.approx(built.used["cells"], rel=0.1)
    assert built.used.items() >= planned.items()


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
@pytest.mark.parametrize("built", [SMALL, replace(SMALL, strength=12)], ids=["right", "wrong"])
def test_exported_verilog_passes_its_testbench_only_if_right(built, tmp_path):
    export(RecognizerCore(built), kind_of(SMALL).vectors(SMALL), tmp_path, "core")
    assert passes(tmp_path) == (built == SMALL)


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
def test_an_exported_index_is_there_from_power_up(tmp_path):
    frames = samples.photographs(5, (28, 20), 256)
    Recognizer.learn(frames, labels=[None, "a", "b", "b", "a"], window=8, stride=4).save(tmp_path / "five.gidx")
    core, exchanges = exportable(tmp_path / "five.gidx")
    (_, verified), (_, named) = exchanges[1:]
    assert (verified.items.tolist(), RESULT.from_bits(named.result).accepted) == ([1, 0, 0, 1, 4, 1], 0)
    export(core, exchanges, tmp_path, "core")
    assert passes(tmp_path)


def passes(folder):
    subprocess.run(["iverilog", "-o", "bench", "core_tb.v", "core.v"], cwd=folder, check=True)
    return "PASS" in subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True, check=False).stdout
