"""An iCE40 design's Fmax with its DSP blocks counted. nextpnr takes each of their pins for a register of 0.1 ns.

The delays, in picoseconds, are the slow corner of IceStorm's `timings_up5k.txt`, rounded up.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from typing import Any

from ..model.errors import GraymemError

_CLOCK_TO_OUT = 2200
_PRODUCT = 9100  # 16×16, with no register on the way
_ADDER = 5300
# IceStorm has no figure for this. It is what a 16×16 product takes beyond the 8×8 ones of which it is the sum.
_PARTIAL_SUMS = 3400
_SETUP = {"A": 6600, "B": 6600, "C": 300, "D": 300}  # where the pin's own register is bypassed
_REGISTERED_SETUP = 100
_CONTROL_SETUP = 2800

_CLOCK_PINS = ("CLK", "RCLK", "WCLK", "CLOCK", "INPUT_CLK", "OUTPUT_CLK")
_HEADINGS = "DELAYFILE SDFVERSION DESIGN VENDOR PROGRAM DIVIDER CELL CELLTYPE INSTANCE DELAY ABSOLUTE TIMINGCHECK"
_START, _END = "start", "end"
# From one pin to another, and the delay. Every path runs from `_START` to `_END`.
_Arc = tuple[str, str, int]


def dsp_blocks(netlist: Mapping[str, Any]) -> dict[str, dict[str, int]]:
    """The parameters of each DSP block in Yosys's JSON, by the name that nextpnr gives it."""
    return {
        f"{name}_DSP": defaultdict(int, {key: int(bits, 2) for key, bits in cell["parameters"].items()})
        for name, cell in netlist["modules"]["top"]["cells"].items()
        if cell["type"] == "SB_MAC16"
    }


def fmax_mhz(sdf: str, blocks: Mapping[str, Mapping[str, int]]) -> float:
    """From the routed delays that nextpnr writes as SDF, and those inside `blocks`."""
    arcs = list(_routed_arcs(sdf))
    pins: dict[str, set[str]] = defaultdict(set)
    for cell, _, pin in (end.rpartition("/") for arc in arcs for end in arc[:2]):
        pins[cell].add(pin)
    for name, parameters in blocks.items():
        if not {"A_0", "O_0"} <= pins[name]:
            raise GraymemError(f"cannot time this design: nextpnr's SDF lacks the pins of the DSP block {name}")
        arcs += _block_arcs(name, parameters, pins[name])

    sources: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for source, sink, delay in arcs:
        sources[sink].append((source, delay))
    arrival = {_START: 0}
    for pin in TopologicalSorter({sink: dict(ways) for sink, ways in sources.items()}).static_order():
        if times := [arrival[source] + delay for source, delay in sources[pin] if source in arrival]:
            arrival[pin] = max(times)
    return 1e6 / arrival[_END]


def _routed_arcs(sdf: str) -> Iterator[_Arc]:
    """Every line must be understood, since a delay that is passed over would flatter the design."""
    for line in sdf.replace("\\", "").splitlines():
        match line.replace("(", " ").replace(")", " ").split():
            case ["INSTANCE", name]:
                cell = name
            case ["INTERCONNECT", source, sink, delays, _]:
                yield source, sink, _slowest(delays)
            case ["IOPATH", source, sink, delays, _]:
                yield _START if source in _CLOCK_PINS else f"{cell}/{source}", f"{cell}/{sink}", _slowest(delays)
            case ["SETUPHOLD", _, pin, _, clock, delays, _] if clock in _CLOCK_PINS:
                yield f"{cell}/{pin}", _END, _slowest(delays)
            case [word, *rest] if word not in _HEADINGS.split() and [word, *rest] != ["TIMESCALE", "1ps"]:
                raise GraymemError(f"cannot time this design: nextpnr's SDF has an unknown line, {line.strip()}")


def _slowest(delays: str) -> int:
    return int(delays.rpartition(":")[2])


def _block_arcs(name: str, parameters: Mapping[str, int], pins: set[str]) -> Iterator[_Arc]:
    bypassing = []
    for pin in pins - {"CLK"}:
        port = pin.partition("_")[0]
        if port in _SETUP and not parameters[f"{port}_REG"]:
            bypassing.append(pin)
            yield f"{name}/{pin}", _END, _SETUP[port]
        elif port not in ("O", "CO", "ACCUMCO", "SIGNEXTOUT"):
            yield f"{name}/{pin}", _END, _REGISTERED_SETUP if port in _SETUP else _CONTROL_SETUP
    for bit in range(32):
        after_register, through = _output_delays(parameters, "BOT" if bit < 16 else "TOP")
        yield _START, f"{name}/O_{bit}", _CLOCK_TO_OUT + after_register
        yield from ((f"{name}/{pin}", f"{name}/O_{bit}", through[pin[0]]) for pin in bypassing if pin[0] in through)


def _output_delays(parameters: Mapping[str, int], half: str) -> tuple[int, dict[str, int]]:
    """The logic between a block's last register and an output, and that from each port that meets no later one."""
    source = ("adder", "register", "product", "product")[parameters[f"{half}OUTPUT_SELECT"]]
    if source == "register":
        return 0, {}
    adder = _ADDER * (source == "adder")
    through = {"C": adder, "D": adder} if adder else {}
    if parameters["PIPELINE_16x16_MULT_REG2"]:
        return adder, through
    if parameters["PIPELINE_16x16_MULT_REG1"]:
        return _PARTIAL_SUMS + adder, through
    return _PRODUCT + adder, through | {"A": _PRODUCT + adder, "B": _PRODUCT + adder}
