import json
import random
from collections import Counter

import pytest

from graymem.boards.catalog import ECP5_85F, HX8K
from graymem.boards.mapping import Ram, map_ram
from graymem.boards.tools import run_yosys

RAM = """
module ram{number} #(parameter DEPTH = {depth}, LANES = {lanes}, BITS = {bits}) (
    input clk, read, input [LANES-1:0] write, input [$clog2(DEPTH)-1:0] to, from,
    input [LANES*BITS-1:0] d, output reg [LANES*BITS-1:0] q
);
    (* no_rw_check *) reg [LANES*BITS-1:0] cells [0:DEPTH-1];
    always @(posedge clk) if (read) q <= cells[from];
    for (genvar n = 0; n < LANES; n = n + 1)
        always @(posedge clk) if (write[n]) cells[to][n*BITS +: BITS] <= d[n*BITS +: BITS];
endmodule
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chip", "libraries"),
    [(HX8K, ["ice40/brams.txt"]), (ECP5_85F, ["lattice/lutrams_trellis.txt", "lattice/brams_16kd.txt"])],
    ids=["ice40", "ecp5"],
)
def test_blocks_are_those_that_yosys_chooses(chip, libraries, tmp_path):
    dice, rams = random.Random(0), [Ram(5292, 20)]
    while len(rams) < 300:
        lanes = dice.choice([1, 1, 2, 3, 8])
        rams.append(Ram(int(2 ** dice.uniform(1, 15)), lanes * dice.randint(1, 40 // lanes + 4), lanes))
    sources = [RAM.format(number=n, bits=ram.width // ram.lanes, **ram._asdict()) for n, ram in enumerate(rams)]
    (tmp_path / "rams.v").write_text("".join(sources))
    mapping = "memory_libmap " + " ".join(f"-lib +/{library}" for library in libraries)
    run_yosys(f"read_verilog -sv rams.v; proc; opt; memory -nomap; {mapping}; write_json rams.json", tmp_path, "")
    modules = json.loads((tmp_path / "rams.json").read_text())["modules"]

    def blocks(number):
        cells = Counter(cell["type"] for cell in modules[f"ram{number}"]["cells"].values())
        return cells["$__ICE40_RAM4K_"] + cells["$__DP16KD_"] + cells["$__PDPW16KD_"]

    wrong = {ram: blocks(n) for n, ram in enumerate(rams) if blocks(n) != map_ram(ram, chip).block_rams}
    assert wrong == {}
