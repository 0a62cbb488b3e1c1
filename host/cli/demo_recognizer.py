"""graymem demo recognizer: name damaged frames among hundreds of stored ones."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from .. import samples
from ..files.drawing import Cell, write_sheet
from ..model.errors import GraymemError
from ..model.recognizer import mapping
from ..recognizer import Found, Recognizer
from ..recognizer.trial import DAMAGES, SIZE, Trial, moved
from .common import note
from .find import report_found

_VIEWS, _NOISE = 120, 780
_DAMAGES = ("noise 10%", "half cut off", "gain halved", "shifted 2")


def show(arguments: Namespace, output: Path) -> None:
    trial, rng = Trial.make(_VIEWS, _NOISE, seed=arguments.seed), np.random.default_rng(arguments.seed)
    sources = [Path(name).stem for name in samples.HELD_OUT]
    names = [f"{sources[at % len(sources)]} {at // len(sources)}" for at in range(_VIEWS)]
    recognizer = Recognizer.learn(trial.frames, names=[*names, *(f"noise {at}" for at in range(_NOISE))])
    note(f"stored {_VIEWS} views of photographs and {_NOISE} noise images; finding frames on {arguments.on}")

    probes = {kind: DAMAGES[kind](view, rng) for kind, view in zip(_DAMAGES, trial.photographs, strict=False)}
    probes["never stored"] = samples.photograph(samples.TUNING[0], SIZE, 256)
    probes["moved, searched"] = moved(trial.photographs[len(_DAMAGES)], 6, -5, 1.12)
    *plain, posed = probes.values()
    answers, expected = (
        [*recognizer.find(np.stack(plain), on=on), recognizer.find(posed, search=True, on=on)]
        for on in (arguments.on, "model")
    )
    for kind, found, model in zip(probes, answers, expected, strict=True):
        if found.candidates != model.candidates or not np.array_equal(found.code, model.code):
            raise GraymemError(f"the gateware and the model disagree on the frame '{kind}'")

    columns = []
    for (kind, probe), found in zip(probes.items(), answers, strict=True):
        report_found(arguments, kind, found, recognizer, searched=probe is posed)
        edges = mapping.back_project(mapping.map_frames(probe[None], recognizer.encoding)[0], recognizer.encoding)
        shades = (edges * 255 / max(1, edges.max())).astype(np.uint8)
        columns.append([(probe, kind), (shades, "hypercolumns"), _answer(found, trial)])
    write_sheet(output, list(zip(*columns, strict=True)), side=SIZE[0])
    note(f"wrote {output}")


def _answer(found: Found, trial: Trial) -> Cell:
    if found.verdict == "match":
        return trial.frames[found.index], found.name
    return np.full(SIZE, 230, np.uint8), "!unknown"
