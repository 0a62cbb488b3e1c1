"""PLL settings and primitives. The limits are those of IceStorm's icepll, and of the ECP5's data sheet."""

from typing import Any

from amaranth import Instance, Signal, Value

from ..model.errors import GraymemError


def ice40_dividers(input_mhz: float, output_mhz: float) -> tuple[int, int, int]:
    """DIVR, DIVF and DIVQ for simple feedback: out = in / (DIVR + 1) × (DIVF + 1) / 2^DIVQ."""
    for divr in range(16):
        compared = input_mhz / (divr + 1)
        for divq in range(1, 7):
            oscillator = output_mhz * 2**divq
            ratio = oscillator / compared
            in_range = 10 <= compared <= 133 and 533 <= oscillator <= 1066 and 16 <= output_mhz <= 275
            if in_range and ratio == int(ratio) <= 128:
                return divr, int(ratio) - 1, divq
    raise GraymemError(
        f"an iCE40 PLL cannot make {output_mhz} MHz from {input_mhz:g} MHz; try a multiple of 3, from 18"
    )


def ecp5_dividers(input_mhz: float, output_mhz: float) -> tuple[int, int, int]:
    """The input, loop and output dividers: out = in / input × loop / output, with the oscillator near 600 MHz.

    The phase detector needs 10 MHz, though ecppll goes lower. Feeding back one output and using another keeps it there.
    """
    for reference in range(1, int(input_mhz / 10) + 1):
        for output in sorted(range(1, 129), key=lambda divider: abs(output_mhz * divider - 600)):
            loop = output_mhz * output * reference / input_mhz
            if loop == int(loop) and 10 <= output_mhz <= 400 <= output_mhz * output <= 800:
                return reference, int(loop), output
    raise GraymemError(f"an ECP5 PLL cannot make {output_mhz} MHz from {input_mhz:g} MHz; try a multiple of 15")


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
    reference, loop, output = ecp5_dividers(input_mhz, output_mhz)
    feedback = Signal()
    return Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=reference,
        p_CLKFB_DIV=1,
        p_CLKOP_DIV=loop,
        p_CLKOP_CPHASE=loop // 2,
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOS_DIV=output,
        p_CLKOS_CPHASE=output // 2,
        p_CLKOS_ENABLE="ENABLED",
        p_FEEDBK_PATH="CLKOP",
        i_CLKI=source,
        i_CLKFB=feedback,
        i_RST=0,
        i_STDBY=0,
        i_ENCLKOP=0,
        i_ENCLKOS=0,
        o_CLKOP=feedback,
        o_CLKOS=clock,
        o_LOCK=locked,
    )
