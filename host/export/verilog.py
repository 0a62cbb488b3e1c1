"""Writing the exported files."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..boards.kinds.kind import Exchange
from ..boards.rtlil import READ_DESIGN, RtlilPlatform, to_rtlil
from ..boards.tools import run_yosys
from ..files.output import PathLike, replacing
from ..hw.lib.ram import WARM_UP_CYCLES
from ..hw.shell.axi import AxiCore
from ..model.config import Status
from ..model.errors import GraymemError


def exported_files(folder: PathLike, name: str) -> list[Path]:
    """The core, its testbench, and the two files of vectors."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise GraymemError(
            f"a module's name has letters, digits and underscores, and no digit first; {name!r} will not do"
        )
    return [Path(folder, name + ending) for ending in (".v", "_tb.v", "_stimulus.hex", "_expected.hex")]


def export(core: Any, exchanges: Sequence[Exchange], folder: PathLike, name: str = "graymem_core") -> list[Path]:
    """The first request of each op that has items is sent twice: once without them, to be aborted, and then whole."""
    paths, wrapped, status = exported_files(folder, name), AxiCore(core), core.result.payload.shape()["status"]
    bits = max(40, len(wrapped.m_axis_result_tdata))
    stimulus, expected, aborted = [], [], set()
    for request, reply in exchanges:
        command, items = request.command, reply.items.tolist()
        if len(request.items) and request.op not in aborted:
            aborted.add(request.op)
            stimulus.append((3, command))
            expected.append((3, Status.ABORTED.value))
        stimulus += [(1, command), *((0, item) for item in request.items.tolist())]
        expected += [*((0, item) for item in items[:-1]), *((2, item) for item in items[-1:]), (1, reply.result)]
    values = {
        "name": name,
        "stimuli": len(stimulus),
        "expected": len(expected),
        "bits": bits,
        "patience": f"64'd{WARM_UP_CYCLES + 4 * sum(reply.cycles + 200 for _, reply in exchanges)}",
        "status": f"{status.offset} +: {status.width}",
        "input_bits": len(wrapped.s_axis_data_tdata),
        "output_bits": len(wrapped.m_axis_data_tdata),
        "result_bits": len(wrapped.m_axis_result_tdata),
    }
    testbench = re.sub(
        r"@(\w+)@", lambda field: str(values[field[1]]), Path(__file__).with_name("testbench.v").read_text()
    )
    vectors = ["".join(f"{kind}{value:0{bits // 4}x}\n" for kind, value in lines) for lines in (stimulus, expected)]
    for path, text in zip(paths, [_verilog(wrapped, core.config, name), testbench, *vectors], strict=True):
        with replacing(path) as file:
            file.write(text.encode())
    return paths


def _verilog(wrapped: AxiCore, config: Any, name: str) -> str:
    """One flat module, so that several exports can share a design, and with no `always @*`, which starts as X."""
    passes = [
        f"{READ_DESIGN}; proc -norom; flatten",
        "memory_unpack; memory_collect; setundef -zero -params",  # packing again gives every word a value to make zero
        "opt -nodffe -nosdff; opt_clean -purge",
        f"rename top \\{name}; write_verilog -noattr core.v",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "design.il").write_text(to_rtlil(wrapped, RtlilPlatform()))
        run_yosys("\n".join(passes), folder, "writing Verilog")
        body = (folder / "core.v").read_text()
    return f"// graymem: {config.describe()}\n// {config!r}\n`timescale 1ns / 1ps\n{body}"
