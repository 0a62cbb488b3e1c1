"""A register, a DSP block and a register, with the delays that nextpnr would write for them."""

import pytest

from graymem import GraymemError
from graymem.boards.dsp_timing import dsp_blocks, fmax_mhz

SDF = r"""
  (TIMESCALE 1ps)
  (CELL (CELLTYPE "top")
    (INSTANCE )
        (INTERCONNECT before/O product\$1_DSP/A_0 ({0}:{0}:{0}) ({0}:{0}:{0}))
        (INTERCONNECT product\$1_DSP/O_3 after/I0 ({1}:{1}:{1}) ({1}:{1}:{1}))
  (CELL (CELLTYPE "ICESTORM_LC")
    (INSTANCE before)
        (IOPATH CLK O (1000:1000:1000) (1000:1000:1000))
  (CELL (CELLTYPE "ICESTORM_DSP")
    (INSTANCE product\$1_DSP)
        (IOPATH CLK O_0 (100:100:100) (100:100:100))
        (IOPATH CLK O_3 (100:100:100) (100:100:100))
      (SETUPHOLD (posedge A_0) (posedge CLK) (100:100:100) (0:0:0))
  (CELL (CELLTYPE "ICESTORM_LC")
    (INSTANCE after)
      (SETUPHOLD (posedge I0) (posedge CLK) (500:500:500) (0:0:0))
"""


def period(wires, sdf=SDF, **parameters):
    cell = {"type": "SB_MAC16", "parameters": {name: f"{value:b}" for name, value in parameters.items()}}
    blocks = dsp_blocks({"modules": {"top": {"cells": {"product$1": cell} if parameters else {}}}})
    return round(1e6 / fmax_mhz(sdf.format(*wires), blocks))


@pytest.mark.parametrize(
    ("wires", "parameters", "expected"),
    [
        ((3000, 0), {}, 1000 + 3000 + 100),
        ((3000, 0), {"A_REG": 1, "BOTOUTPUT_SELECT": 1}, 1000 + 3000 + 100),
        ((3000, 0), {"BOTOUTPUT_SELECT": 1}, 1000 + 3000 + 6600),
        ((0, 3000), {"A_REG": 1, "BOTOUTPUT_SELECT": 1}, 2200 + 3000 + 500),
        ((0, 3000), {"A_REG": 1, "BOTOUTPUT_SELECT": 3, "PIPELINE_16x16_MULT_REG1": 1}, 2200 + 3400 + 3000 + 500),
        ((0, 3000), {"A_REG": 1, "BOTOUTPUT_SELECT": 3}, 2200 + 9100 + 3000 + 500),
        ((2000, 3000), {"BOTOUTPUT_SELECT": 3}, 1000 + 2000 + 9100 + 3000 + 500),
        ((2000, 3000), {"BOTOUTPUT_SELECT": 0}, 1000 + 2000 + 9100 + 5300 + 3000 + 500),
    ],
    ids=["nextpnr", "registered", "no input register", "out", "half-way", "no later register", "none", "and an adder"],
)
def test_the_longest_path(wires, parameters, expected):
    assert period(wires, **parameters) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1ps", "1ns"),
        ("SETUPHOLD (posedge I0)", "SETUP (posedge I0)"),
        ("(1000:1000:1000) (1000:1000:1000)", "(1000:1000:1000)"),
        ("CLK", "CK"),
        ("_DSP", "_MAC"),
        ("O_", "OUT_"),
    ],
    ids=["unit", "keyword", "delays", "clock pin", "block's name", "block's pins"],
)
def test_another_form_of_sdf_is_refused(old, new):
    with pytest.raises(GraymemError, match="cannot time this design"):
        period((0, 3000), SDF.replace(old, new), A_REG=1)
