"""PLL settings and primitives. The limits are those of IceStorm's icepll and Project Trellis's ecppll."""

from typing import Any

from amaranth import Instance, Value

from ..model.errors import GraymemError


def ice40_dividers(input_mhz: float, output_mhz: float) -> tuple[int, int, int]:
    """DIVR, DIVF and DIVQ for simple feedback: out = in / (DIVR + 1) × (DIVF + 1) / 2^DIVQ."""
    for divr in range(16):
        compared = input_mhz / (divr + 1)
        for divq in range(1, 7):
            oscillator = output_mhz * 2**divq
            ratio = oscillator / compared
            if 10 <= compared <= 133 and 533 <= oscillator <= 1066 and ratio == int(ratio) <= 128:
                return divr, int(ratio) - 1, divq
    raise GraymemError(f"an iCE40 PLL cannot make {output_mhz} MHz from {input_mhz:g} MHz; try a multiple of 3")


def ecp5_dividers(input_mhz: float, output_mhz: float) -> tuple[int, int, int]:
    """The input, feedback and output dividers: out = in / input × feedback, with the oscillator near 600 MHz."""
    output = max(1, round(600 / output_mhz))
    for reference in range(1, int(input_mhz / 3.125) + 1):
        feedback = output_mhz * reference / input_mhz
        if feedback == int(feedback) <= 80 and 10 <= output_mhz <= 400 <= output_mhz * output <= 800:
            return reference, int(feedback), output
    raise GraymemError(f"an ECP5 PLL cannot make {output_mhz} MHz from {input_mhz:g} MHz; try a multiple of 5")


def ice40_pll(source: Any, input_mhz: float, output_mhz: float, clock: Value, locked: Value, *, pad: bool) -> Instance:
    divr, divf, divq = ice40_dividers(input_mhz, output_mhz)
    filter_range = 1 + sum(input_mhz / (divr + 1) >= edge for edge in (17, 26, 44, 66, 101))
    return Instance(
        "SB_PLL40_PAD" if pad else "SB_PLL40_CORE",
        ("i", "PACKAGEPIN" if pad else "REFERENCECLK", source),
        p_FEEDBACK_PATH="SIMPLE",
        p_DIVR=divr,
        p_DIVF=divf,
        p_DIVQ=divq,
        p_FILTER_RANGE=filter_range,
        i_RESETB=1,
        i_BYPASS=0,
        o_PLLOUTGLOBAL=clock,
        o_LOCK=locked,
    )


def ecp5_pll(source: Any, input_mhz: float, output_mhz: float, clock: Value, locked: Value) -> Instance:
    reference, feedback, output = ecp5_dividers(input_mhz, output_mhz)
    return Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=reference,
        p_CLKFB_DIV=feedback,
        p_CLKOP_DIV=output,
        p_CLKOP_CPHASE=output // 2,
        p_CLKOP_ENABLE="ENABLED",
        p_FEEDBK_PATH="CLKOP",
        i_CLKI=source,
        i_CLKFB=clock,
        i_RST=0,
        i_STDBY=0,
        i_ENCLKOP=0,
        o_CLKOP=clock,
        o_LOCK=locked,
    )
