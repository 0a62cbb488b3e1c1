# amaranth: UnusedElaboratable=no
"""The boards' own forms of RAM keep what a RAM was given to start with, or refuse it."""

from types import SimpleNamespace

import pytest
from amaranth import Fragment
from testbench import run

from graymem import GraymemError
from graymem.boards.block_ram import split_depth, split_ram
from graymem.boards.spram import spram
from graymem.hw.lib.ram import SinglePortRam


def test_a_split_ram_starts_with_its_contents():
    contents = [1 + address % 251 for address in range(1200)]
    ram = SinglePortRam(depth=len(contents), width=8, lanes=2, init=contents)
    assert split_depth(ram.depth, ram.lanes) == 1024

    async def bench(context):
        context.set(ram.read, 1)
        for address in (0, 1023, 1024, 1199):
            context.set(ram.address, address)
            await context.tick()
            assert context.get(ram.read_data) == contents[address]

    run(split_ram(ram), bench)


def test_spram_refuses_contents():
    with pytest.raises(GraymemError, match="SPRAM cannot be preloaded"):
        Fragment.get(SinglePortRam(depth=4, width=8, init=[1, 2]), SimpleNamespace(single_port_ram=spram))
