"""graymem export"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..export import Exchange, export, exported_files
from ..files.output import check_outputs
from ..memory.vectors import core_and_vectors
from ..model.config import COUNTER_BITS, DENSE_BITS, MemoryConfig
from ..model.recognizer.config import RecognizerConfig
from ..recognizer import vectors as recognizer_vectors
from .common import add_output, given, note, report
from .designs import LEARNER_OPTIONS, add_core, index_of, job_of, preset_of


def add_arguments(parser: ArgumentParser) -> None:
    add_core(parser)
    add_output(parser, "FOLDER", "where the files go (default: here); NAME.v also names the module")
    parser.add_argument("--name", default="graymem_core", help="of the module and its files")
    parser.add_argument("--learn-words", type=int, metavar="N", help="see docs/core.md")
    parser.add_argument("--learners", type=int, metavar="N", help="default: one for each plane")
    parser.add_argument("--learn-pairs", action="store_true", help="two weak constraints a cycle")


def run(arguments: Namespace) -> int:
    folder, name = arguments.output or Path(), arguments.name
    if folder.suffix == ".v":
        folder, name = folder.parent, folder.stem
    check_outputs(exported_files(folder, name), [Path(arguments.source or "")], force=arguments.force)
    core, exchanges = _core_and_vectors(arguments)
    paths = list(map(str, export(core, exchanges, folder, name)))
    record = {"verilog": paths[0], "testbench": paths[1], "vectors": paths[2:], "config": asdict(core.config)}
    report(
        arguments,
        record,
        f"{paths[0]}: {core.config.describe()}",
        f"{paths[1]}: its testbench, which says how to run it",
    )
    return 0


def _core_and_vectors(arguments: Namespace) -> tuple[Any, list[Exchange]]:
    if preset := preset_of(arguments):
        is_memory = isinstance(preset.config, MemoryConfig)
        return (core_and_vectors if is_memory else recognizer_vectors.core_and_vectors)(preset.config)
    if index := index_of(arguments):
        note("a recognizer core starts empty; send it the index's codes with UPLOAD")
        return recognizer_vectors.core_and_vectors(RecognizerConfig.holding(*index))
    job, contents = job_of(arguments)
    fields = {**asdict(job.pop("network")), "capacity": job.pop("count")}
    fields["weight_bits"] = DENSE_BITS if job["dense"] else COUNTER_BITS
    return core_and_vectors(MemoryConfig(**fields | job | given(arguments, LEARNER_OPTIONS)), contents)
