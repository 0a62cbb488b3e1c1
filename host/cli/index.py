"""graymem index: code images for the recognizer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files.folders import names_for
from ..files.output import check_outputs
from ..model.recognizer.config import Encoding
from ..model.recognizer.memory import check_count
from ..recognizer import Recognizer
from .classes import add_classes, labelled_images
from .common import add_back_end, add_output, progress, report, save_output, size, target_of
from .pictures import add_reading, reader_of

_OPTIONS = {
    "--fuzziness": ("fuzziness", "ones on each side of a hypercolumn's winning orientation"),
    "--edge-levels": ("edge_levels", "levels of edge strength, 1 to 3; each adds a one on either side"),
    "--regularise": ("steps", "steps of regularisation"),
    "--strength": ("strength", "the neighbours' share of a regularised cell, in sixteenths"),
    "--anisotropy": ("anisotropy", "how sharply regularisation prefers neighbours along the edge, 0 to 16"),
    "--window": ("window", "the side of the square that a hypercolumn sees, in pixels"),
    "--stride": ("stride", "pixels from one hypercolumn to the next"),
    "--pool": ("pool", "the side of the squares of pixels that are added up first"),
    "--orientations": ("orientations", "cells in a hypercolumn: 4, 8, 16 or 32"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE|FOLDER")
    add_output(parser, "FILE", "the index file to write", required=True)
    parser.add_argument(
        "--size", type=size, default=(128, 128), metavar="WxH", help="what images are scaled to (default 128x128)"
    )
    add_back_end(parser)
    add_classes(parser)
    add_reading(parser)
    group = parser.add_argument_group("coding")
    group.add_argument("--coding", choices=["global", "local"], default="global", help="default global")
    group.add_argument("--share", type=float, help="the part of the hypercolumns that is coded (default 2/3)")
    for flag, (field, meaning) in _OPTIONS.items():
        default = getattr(Encoding, field)
        group.add_argument(
            flag, dest=field, type=int, default=default, metavar="N", help=f"{meaning} (default {default})"
        )


def run(arguments: Namespace) -> int:
    labels, target = labelled_images(arguments), target_of(arguments)
    paths = list(labels)
    options = {field: getattr(arguments, field) for field in ("coding", "share", *dict(_OPTIONS.values()))}
    check_outputs(filter(None, [arguments.output, arguments.vcd]), paths, force=arguments.force)
    width, height = arguments.size
    check_count(len(paths), Encoding.choose(width=width, height=height, **options))

    reader = reader_of(arguments)
    frames = (reader.image(path, arguments.size, 256) for path in progress(paths, "reading"))
    recognizer = Recognizer.learn(frames, names=names_for(paths), labels=labels.values(), on=target, **options)
    save_output(arguments, recognizer.save)
    report_indexed(arguments, recognizer, arguments.output)
    return 0


def report_indexed(arguments: Namespace, recognizer: Recognizer, path: Path) -> None:
    duplicates = [[recognizer.names[number] for number in group] for group in recognizer.duplicates]
    record = {"file": str(path), **recognizer.summary(), "duplicates": duplicates}
    lines = [f"{path}: {len(recognizer):,} images as {recognizer.encoding.describe()}"]
    if recognizer.cycles is not None:
        record["cycles"] = recognizer.cycles
        lines[0] += f"; {recognizer.cycles:,} cycles"
    lines += [f"duplicates: {', '.join(group)} have the same code" for group in duplicates]
    report(arguments, record, *lines)
