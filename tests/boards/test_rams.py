# amaranth: UnusedElaboratable=no
"""The boards' own forms of RAM behave as the plain form does."""

import random
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from amaranth import Fragment
from netlist import cell_models
from planted import with_bug
from testbench import run

from graymem import GraymemError
from graymem.boards import block_ram, rtlil, spram
from graymem.boards.tools import run_yosys
from graymem.hw.lib.ram import SinglePortRam

SPLIT = {"depth": 2500, "width": 21, "lanes": 3}
THREE_ROWS = {"depth": 40_000, "width": 21, "lanes": 3}

needs_icarus = pytest.mark.skipif(not shutil.which("iverilog"), reason="iverilog is not installed")


def traffic(depth, width, lanes):
    """Cycles of (address, read, write, write_data), at addresses that differ in one bit or lie beside a boundary."""
    dice = random.Random(0)
    edges = [0, depth, *(multiple << bit for bit in range(depth.bit_length()) for multiple in (1, 3))]
    places = sorted({place for edge in edges for place in (edge - 1, edge) if 0 <= place < depth})
    cycles = [(place, 0, 2**lanes - 1, dice.getrandbits(width)) for place in places]
    for _ in range(1000):
        read, write = dice.choice([(1, 0), (1, 0), (0, 0), (0, dice.getrandbits(lanes))])
        cycles.append((dice.choice(places), read, write, dice.getrandbits(width)))
    return [*cycles, (0, 0, 0, 0)]


def inputs(ram):
    return [ram.address, ram.read, ram.write, ram.write_data]


def defined(seen, cycles):
    """Each word is seen a cycle after its read, when the inputs have moved on."""
    return [word for word, (_, read, _, _) in zip(seen[1:], cycles, strict=False) if read]


def in_amaranth(shape, form):
    ram, cycles, seen = SinglePortRam(**shape), traffic(**shape), []

    async def bench(context):
        for cycle in cycles:
            for port, value in zip(inputs(ram), cycle, strict=True):
                context.set(port, value)
            seen.append(f"{context.get(ram.read_data):0{ram.width}b}")
            await context.tick()

    run(form(ram), bench)
    return defined(seen, cycles)


def plain(shape):
    return in_amaranth(shape, lambda ram: ram)


def in_icarus(shape, platform, folder):
    """Yosys's model of SPRAM gives X wherever the block's output is undefined."""
    ram, cycles = SinglePortRam(**shape), traffic(**shape)
    (folder / "design.il").write_text(rtlil.to_rtlil(ram, platform))
    run_yosys(f"{rtlil.READ_DESIGN}; proc; write_verilog ram.v", folder, "writing Verilog")
    (folder / "cycles.hex").write_text("".join(f"{value:x} " for cycle in cycles for value in cycle))
    sources = [Path(__file__).with_name("ram.v"), "ram.v", cell_models("ice40")]
    options = ["-g2012", "-sbench", "-DNO_ICE40_DEFAULT_ASSIGNMENTS", f"-DWIDTH={ram.width}"]
    subprocess.run(["iverilog", *options, "-o", "bench", *sources], cwd=folder, check=True)
    seen = subprocess.run(["vvp", "bench"], cwd=folder, check=True, capture_output=True, text=True).stdout.split()
    assert len(seen) == len(cycles)
    return defined(seen, cycles)


@pytest.mark.parametrize("shape", [SPLIT, {"depth": 1025, "width": 2, "lanes": 2}], ids=str)
def test_a_split_ram_reads_as_the_plain_one(shape):
    assert in_amaranth(shape, block_ram.split_ram) == plain(shape)


@pytest.mark.parametrize(
    ("right", "wrong"), [("Mux(chosen, ram.write, 0)", "ram.write"), ("delayed(m, upper)", "upper")]
)
def test_a_bug_in_the_split_is_noticed(right, wrong):
    assert in_amaranth(SPLIT, with_bug(block_ram, right, wrong).split_ram) != plain(SPLIT)


@needs_icarus
@pytest.mark.parametrize(
    ("shape", "grid"),
    [
        (THREE_ROWS, (3, 2)),
        ({"depth": 16_385, "width": 16, "lanes": 1}, (2, 1)),
        ({"depth": 100, "width": 10, "lanes": 5}, (1, 2)),
    ],
    ids=str,
)
def test_spram_reads_as_the_plain_ram(shape, grid, tmp_path):
    assert spram.spram_grid(**shape) == grid
    assert in_icarus(shape, SimpleNamespace(single_port_ram=spram.spram), tmp_path) == plain(shape)


@needs_icarus
@pytest.mark.parametrize(
    ("right", "wrong"), [("(address[14:] == row)", "1"), ("delayed(m, address[14:])", "address[14:]")]
)
def test_a_bug_in_sprams_rows_is_noticed(right, wrong, tmp_path):
    platform = SimpleNamespace(single_port_ram=with_bug(spram, right, wrong).spram)
    assert in_icarus(THREE_ROWS, platform, tmp_path) != plain(THREE_ROWS)


@needs_icarus
def test_yosyss_memory_cell_reads_as_the_plain_ram(tmp_path):
    assert in_icarus(SPLIT, rtlil.RtlilPlatform(), tmp_path) == plain(SPLIT)


@pytest.mark.parametrize(("right", "wrong"), [('"RD_CE_OVER_SRST"', '"RD_NEW"'), ("i_RD_ARST", "i_RD_NEW")])
def test_a_memory_cell_that_yosys_no_longer_knows_is_an_error(right, wrong, tmp_path):
    with pytest.raises(GraymemError, match="writing Verilog failed"):
        in_icarus(SPLIT, with_bug(rtlil, right, wrong).RtlilPlatform(), tmp_path)


def test_a_split_ram_starts_with_its_contents():
    contents = [1 + address % 251 for address in range(1200)]
    ram = SinglePortRam(depth=len(contents), width=8, lanes=2, init=contents)
    assert block_ram.split_depth(ram.depth, ram.lanes) == 1024

    async def bench(context):
        context.set(ram.read, 1)
        for address in (0, 1023, 1024, 1199):
            context.set(ram.address, address)
            await context.tick()
            assert context.get(ram.read_data) == contents[address]

    run(block_ram.split_ram(ram), bench)


def test_spram_refuses_contents():
    with pytest.raises(GraymemError, match="SPRAM cannot be preloaded"):
        Fragment.get(SinglePortRam(depth=4, width=8, init=[1, 2]), SimpleNamespace(single_port_ram=spram.spram))
