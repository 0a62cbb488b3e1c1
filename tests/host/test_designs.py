"""From files to gateware in Python, and boards that users add."""

import sys
from dataclasses import replace

import pytest

from graymem import GraymemError, ImageMemory, MemoryConfig, Recognizer, generate
from graymem.boards import catalog
from graymem.boards.build import _sources, synthesise
from graymem.boards.presets import PRESETS
from graymem.designs import design_for, exportable, size_for

IMAGES = generate(3, (6, 5))
PACKAGE = """
from amaranth.build import Attrs, Clock, Pins, Resource
from amaranth.vendor import LatticeICE40Platform
from amaranth_boards.resources import LEDResources, UARTResource
from graymem.boards.catalog import UP5K, Board

class Pins48(LatticeICE40Platform):
    device, package, default_clk = "iCE40UP5K", "SG48", "clk"
    resources = [
        Resource("clk", 0, Pins("35", dir="i"), Clock(12e6), Attrs(IO_STANDARD="SB_LVCMOS")),
        UARTResource(0, rx="47", tx="48"),
        *LEDResources(pins="2 3"),
    ]
    connectors = []

BOARD = Board("My-Board", UP5K, Pins48, ("iceprog",), "IceStorm", pll_pad=True)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package with one entry point on the path, as pip would."""

    def with_entry(target):
        (tmp_path / "my_board.py").write_text(PACKAGE)
        (info := tmp_path / "my_board-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Name: my-board\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[graymem.boards]\nmine = {target}\n")
        monkeypatch.syspath_prepend(tmp_path)
        catalog.all_boards.cache_clear()

    yield with_entry
    catalog.all_boards.cache_clear()
    sys.modules.pop("my_board", None)


def test_a_file_gives_the_design_that_the_command_line_plans(graymem):
    ImageMemory.learn(IMAGES).save("m.gmem")
    Recognizer.learn(generate(3, (32, 32), 256)).save("i.gidx")
    for file in ("m.gmem", "i.gidx"):
        (row,) = graymem("plan", file, "--board", "hx8k", "--images", 5)
        design = design_for(file, "hx8k", count=5, clock_mhz=36)
        assert (design.config.capacity, design.config.lanes, design.clock_mhz) == (row["images"], row["lanes"], 36)
    assert design_for("hx8k") == PRESETS["hx8k"]
    for source, message in (("hx8k", "a preset already fixes --lanes"), ("i.gidx", "an index already fixes --lanes")):
        with pytest.raises(GraymemError, match=message):
            design_for(source, "hx8k", lanes=2)


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_a_memory_gives_a_core_that_holds_it():
    core, exchanges = exportable(ImageMemory.learn(IMAGES), lanes=3)
    assert core.config == MemoryConfig(width=6, height=5, capacity=3, lanes=3)
    assert exchanges[1][1].items.tolist() == IMAGES[0].ravel().tolist()


def test_a_board_gives_a_size():
    width, height = size_for("icebreaker", (640, 480), 50)
    assert (width, height) == (29, 22)
    assert ImageMemory.learn(generate(2, (width, height)), board="icebreaker").size == (29, 22)
    with pytest.raises(GraymemError, match="at any size"):
        size_for("hx8k", (640, 480), 4000)


def test_the_dense_width_has_one_default(graymem):
    exported = graymem("export", "--size", "3x2", "--images", 2, "--engine", "dense")[0]["config"]
    assert (
        exported["weight_bits"]
        == MemoryConfig(width=3, height=2, capacity=2, dense=True, coupled=False).weight_bits
        == 12
    )


def test_an_installed_package_adds_a_board(graymem, install):
    install("my_board:BOARD")
    assert "My-Board" in [row["board"] for row in graymem("plan", "--size", "8x8", "--images", 4)]
    files, _ = _sources(design_for(ImageMemory.learn(IMAGES, board="my-board"), "My-Board"))
    assert "uart_0__rx__io 47" in files["top.pcf"]


@pytest.mark.parametrize(("target", "message"), [("my_board:UP5K", "must be a Board"), ("absent:BOARD", "cannot load")])
def test_a_broken_package_is_named(graymem, install, target, message):
    install(target)
    assert message in graymem("plan", "--board", "my-board", status=2)
    assert graymem("plan", "--board", "hx8k", "--size", "8x8", "--images", 4)


@pytest.mark.slow
def test_a_users_changed_pins_are_not_hidden_by_the_cache(install):
    install("my_board:BOARD")
    board = catalog.board_named("my-board")
    design = design_for(ImageMemory.learn(generate(2, (2, 2), 2), 2), replace(board, name="unlisted"))
    assert "led_0__io 2\n" in (synthesise(design) / "top.pcf").read_text()
    board.platform.resources[2].ios[0].names = ["4"]
    assert "led_0__io 4\n" in (synthesise(design) / "top.pcf").read_text()
