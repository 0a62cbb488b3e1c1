"""graymem store"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files.output import check_outputs
from ..memory import ImageMemory
from ..memory.evaluation import noise_tolerance
from .classes import labelled_images
from .common import add_back_end, add_output, report, save_output, target_of
from .learning import add_learning, learn_files

_NAMES_SHOWN = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE|FOLDER")
    add_output(parser, "FILE", "the memory file to write", required=True)
    add_learning(parser)
    add_back_end(parser)


def run(arguments: Namespace) -> int:
    paths = labelled_images(arguments)
    check_outputs([arguments.output, *filter(None, [arguments.vcd])], paths, force=arguments.force)
    memory = learn_files(arguments, paths, target_of(arguments))
    save_output(arguments, memory.save)
    report_stored(arguments, memory, arguments.output)
    return 0


def report_stored(arguments: Namespace, memory: ImageMemory, path: Path) -> None:
    tolerance = noise_tolerance(memory)
    duplicates = [[memory.names[number] for number in group] for group in memory.duplicates]
    record = {"file": str(path), "images": len(memory), "width": memory.size[0], "height": memory.size[1]}
    record |= {"levels": memory.levels, "coupled": memory.coupled, "margin": memory.margin}
    record |= {"iterations": memory.iterations, "counter_bits": memory.counter_bits}
    unstable = [memory.names[number] for number in memory.unstable]
    record |= {"noise_tolerance": tolerance, "duplicates": duplicates, "unstable": unstable}

    contents = memory.contents
    wanted = memory.network.default_margin(len(contents.pictures.images))
    lines = [f"{path}: {contents.pictures.describe()}"]
    lines.append(f"learnt in {memory.iterations:,} iterations, at a margin of {memory.margin:,}")
    if contents.recipe.margin is None and memory.margin < wanted:
        lines[-1] += f" (lowered from {wanted:,}, as some images are much alike)"
    if not contents.weights.proven:
        lines[-1] += "; the rule could not finish every row, as the images are too much alike or too many"
    if unstable:
        more = f" and {len(unstable) - _NAMES_SHOWN:,} more, which 'graymem info' lists" * (
            len(unstable) > _NAMES_SHOWN
        )
        lines.append(f"these rely on the second try: {', '.join(unstable[:_NAMES_SHOWN])}{more}")
    if memory.cycles is not None:
        record["cycles"] = memory.cycles
        lines.append(f"the gateware took {memory.cycles:,} cycles, and every weight equals the model's")
    lines += [f"duplicates: {', '.join(group)} are the same image, and recall names the first" for group in duplicates]
    lines.append(
        f"noise tolerance: nine in ten come back at sigma {tolerance:g}, in sixteenths of full scale"
        if tolerance
        else "noise tolerance: next to none; the images are too small or too much alike"
    )
    report(arguments, record, *lines)
