"""The recognizer through the simulator, and through a simulated board's UART pins."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from graymem import GraymemError, Recognizer, damage, samples
from graymem.boards.catalog import BOARDS
from graymem.boards.design import Design
from graymem.boards.kinds import config_from
from graymem.boards.presets import PRESETS
from graymem.hw.link.protocol import describe
from graymem.hw.recognizer.commands import Op
from graymem.hw.recognizer.timing import command_cycles
from graymem.hw.recognizer.verdict.program import worst_cycles
from graymem.model.recognizer.config import RecognizerConfig
from graymem.sim.board import PseudoTerminal, SimulatedBoard

SHAPE = {"window": 8, "stride": 4}
CONFIG = RecognizerConfig(width=28, height=20, **SHAPE, capacity=80, lanes=5, banks=3)
DESIGN = Design(BOARDS["icebreaker"], CONFIG, clock_mhz=30)
FRAMES = samples.photographs(70, (28, 20), 256)
PROBES = damage.gaussian(FRAMES[[0, 40, 69]], 0.3, 256)


def essence(answers):
    return [(found.candidates, found.index, found.verdict, found.label, found.code.tolist()) for found in answers]


class Line:
    """Counts the bytes sent, and flips a bit in those at the places given."""

    def __init__(self, *spoilt, design=DESIGN):
        self.board, self.spoilt, self.sent = SimulatedBoard(design), spoilt, 0
        self.read = self.board.read

    def write(self, content):
        places = range(self.sent, self.sent + len(content))
        self.sent += len(content)
        self.board.write(bytes(byte ^ 4 * (at in self.spoilt) for at, byte in zip(places, content, strict=True)))


def test_a_board_stores_frames_and_then_needs_no_upload():
    line = Line()
    recognizer = Recognizer.learn(FRAMES[:3], on=line, **SHAPE)
    assert recognizer.cycles == 3 * command_cycles(CONFIG, Op.STORE, 0)
    before = line.sent
    found = recognizer.find(PROBES[0], top=3, on=line)
    assert line.sent - before < CONFIG.pixels + 100
    assert essence([found]) == essence([recognizer.find(PROBES[0], top=3)])


@pytest.mark.parametrize("spoilt", [(), (300,), (700, 1500), (100, 1000, 2000, 3000)])
def test_an_upload_survives_faults_on_the_line(spoilt):
    recognizer, line = Recognizer.learn(FRAMES, **SHAPE), Line(*spoilt)
    assert essence(recognizer.find(PROBES, top=4, on=line)) == essence(recognizer.find(PROBES, top=4))
    assert line.sent > max(spoilt, default=0)


def test_a_board_follows_a_changed_index():
    recognizer, line = Recognizer.learn(FRAMES[:5], **SHAPE), Line()
    assert recognizer.find(FRAMES[4], on=line).index == 4
    recognizer.remove(1)
    assert recognizer.find(FRAMES[4], on=line).index == 3


def test_the_gateware_judges_with_the_classes_and_checksums_of_the_index():
    frames = np.concatenate([FRAMES[:3], FRAMES[:1] ^ 1, np.zeros_like(FRAMES[:1])])
    recognizer, line = Recognizer.learn(frames, labels=["a", "b", None, "a", "c"], **SHAPE), Line()
    probes = np.stack([frames[0] // 2, frames[4], frames[4] + 1])
    ours, model = (recognizer.find(probes, on=on) for on in (line, "model"))
    assert essence(ours) == essence(model)
    assert [(found.label, found.judge) for found in ours] == [(label, "gateware") for label in ("a", "c", None)]
    assert {found.judge for found in model} == {"host"}


def test_gateware_that_judges_differently_is_caught(monkeypatch):
    recognizer, line = Recognizer.learn(FRAMES[:2], **SHAPE), Line()
    monkeypatch.setattr("graymem.model.recognizer.decision.first_failure", lambda rules, figures: "no")
    with pytest.raises(GraymemError, match=r"verdict \(match, image 1, class 1\) is not the model's \(unknown"):
        recognizer.find(FRAMES[1] // 2, on=line)


def test_a_board_says_whether_it_has_the_verdict():
    assert config_from(describe(CONFIG)) == CONFIG
    assert config_from(b"recognizer capacity=9 verdict=0") == RecognizerConfig(capacity=9, verdict=False)


@pytest.mark.slow
def test_the_host_judges_for_a_core_without_a_verdict():
    design = replace(DESIGN, config=replace(CONFIG, verdict=False, top=1))
    recognizer = Recognizer.learn(FRAMES, **SHAPE)
    ours, model = (recognizer.find(PROBES, on=on) for on in (Line(design=design), "model"))
    assert (essence(ours), [found.evidence for found in ours]) == (essence(model), [found.evidence for found in model])
    assert {found.judge for found in ours} == {"host"}


def test_a_board_with_another_encoding_is_refused():
    with pytest.raises(GraymemError, match="steps 0, not 1"):
        Recognizer.learn(FRAMES[:2], steps=1, **SHAPE).find(FRAMES[0], on=Line())


def test_gateware_that_codes_differently_is_caught(monkeypatch):
    line = Line()
    monkeypatch.setattr("graymem.model.recognizer.mapping.norm_floor", lambda encoding: 5000)
    with pytest.raises(GraymemError, match="not the model's"):
        Recognizer.learn(FRAMES[:2], on=line, **SHAPE)


@pytest.mark.slow
def test_a_search_in_the_simulator_equals_the_models():
    recognizer = Recognizer.learn(FRAMES, "local", steps=1, on="sim", **SHAPE)
    ours, model = (recognizer.find(np.roll(FRAMES[9], 2, 1), top=6, search=True, on=on) for on in ("sim", "model"))
    assert (essence([ours]), ours.shift, ours.scale) == (essence([model]), model.shift, model.scale)


@pytest.mark.slow
def test_a_preset_works_behind_a_serial_port():
    frames = samples.photographs(40, (128, 128), 256)
    recognizer, design = Recognizer.learn(frames), PRESETS["icebreaker-recognizer"]
    with closing(PseudoTerminal(SimulatedBoard(replace(design, clock_mhz=30)))) as terminal:
        found = recognizer.find(frames[33] // 2, on=terminal.path, preset="icebreaker-recognizer")
    assert essence([found]) == essence([recognizer.find(frames[33] // 2)])
    assert found.judge == "gateware"
    assert command_cycles(design.config, Op.EXAMINE, 40) < found.cycles < worst_cycles(design.config, Op.EXAMINE)
