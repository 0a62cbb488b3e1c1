"""graymem find: name the indexed image that each frame shows."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from ..files.output import check_outputs
from ..files.plotting import check_plot
from ..model.errors import GraymemError
from ..recognizer import Found, Recognizer, plots
from .common import add_back_end, add_force, report, target_of
from .pictures import add_reading, pictures_in, read_all, reader_of

_PIXELS_AT_ONCE = 2**26


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="an index file, from 'graymem index'")
    parser.add_argument("frames", nargs="+", type=Path, metavar="FRAME|FOLDER")
    parser.add_argument("--top", type=int, default=1, metavar="K", help="list the best K candidates")
    parser.add_argument("--search", action="store_true", help="also look over shifts and scales")
    parser.add_argument("--plot", type=Path, metavar="PICTURE", help="draw what the recognizer sees in one frame")
    add_force(parser)
    add_back_end(parser)
    add_reading(parser)


def run(arguments: Namespace) -> int:
    paths, target, reader = pictures_in(arguments.frames), target_of(arguments), reader_of(arguments)
    check_outputs(filter(None, [arguments.plot, arguments.vcd]), [arguments.file, *paths], force=arguments.force)
    if arguments.plot:
        check_plot(arguments.plot)
        if len(paths) > 1:
            raise GraymemError(f"--plot draws one frame, and there are {len(paths):,}; name just one")
    recognizer = Recognizer.load(arguments.file)

    all_match = True
    # A waveform file holds one run, so it needs all the frames in that run.
    at_once = len(paths) if arguments.vcd else _PIXELS_AT_ONCE // recognizer.encoding.pixels
    for first in range(0, len(paths), at_once):
        batch = paths[first : first + at_once]
        frames = read_all(reader, batch, recognizer.frame_size, 256)
        answers = recognizer.find(frames, top=arguments.top, search=arguments.search, on=target)
        for path, found in zip(batch, answers, strict=True):
            report_found(arguments, str(path), found, recognizer, searched=arguments.search)
            all_match &= found.verdict == "match"
    if arguments.plot:
        plots.explain(recognizer, frames[0], arguments.plot, answers[0])
    return 0 if all_match else 1


def report_found(arguments: Namespace, frame: str, found: Found, recognizer: Recognizer, *, searched: bool) -> None:
    """Only a match has a `name`, so that a script cannot take a mere candidate for one."""
    matched, ones = found.verdict == "match", recognizer.encoding.ones
    record: dict[str, object] = {
        "frame": frame,
        "verdict": found.verdict,
        "name": found.name if matched else None,
        "label": found.label,
        "nearest": found.name,
        "score": found.score,
        "ones": ones,
        "agreement": round(found.agreement, 3),
        "reason": found.reason,
        "judge": found.judge,
        "evidence": asdict(found.evidence),
        "candidates": [{"index": index, "name": name, "score": score} for index, name, score in found.candidates],
    }
    details = [f"of class {found.label}"] * (found.label is not None)
    details += [f"score {found.score} of {ones}", found.reason]
    if searched:
        record |= {"shift": found.shift, "scale": found.scale}
        details.append(f"shift {found.shift[0]:+},{found.shift[1]:+}, scale {found.scale:.2f}")
    if found.cycles is not None:
        record["cycles"] = found.cycles
        details.append(f"{found.cycles:,} cycles, judged by the {found.judge}")
    lines = [f"{frame}: {'match' if matched else 'unknown, nearest to'} {found.name} ({'; '.join(details)})"]
    if len(found.candidates) > 1:
        lines += [f"  {candidate.score:5}  {candidate.name}" for candidate in found.candidates]
    report(arguments, record, *lines)
