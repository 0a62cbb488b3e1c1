"""The headline figures, from the gateware alone: the two presets that judge, in the compiled simulator."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from .. import samples
from ..memory import ImageMemory, Recalled
from ..model.config import PATIENCE
from .method import Tables, percent
from .views import Views

_STRANGERS = "never stored"
_DAMAGES = ("camera", "gain halved", "half black", "noise, sigma 1.7", _STRANGERS)
_SETS = {"ulx3s": 8, "icebreaker-recall": 4}


def run(folder: Path, seed: int, quick: bool) -> Tables:
    from ..boards.presets import PRESETS  # it loads Amaranth, which no other part needs

    rows = []
    for preset, sets in _SETS.items():
        config, clock = PRESETS[preset].config, PRESETS[preset].clock_mhz
        results: dict[str, list[tuple[int, Recalled]]] = defaultdict(list)
        for number in range(seed, seed + (1 if quick else sets)):
            views = Views(config.capacity, config.width, number)
            memory = ImageMemory.learn(views.memory.images, preset=preset)
            strangers = samples.photographs(config.capacity, config.size, seed=number, sources=samples.TUNING)
            for name in _DAMAGES:
                probes = strangers if name == _STRANGERS else views.probes(name)[0]
                # No match takes more steps than these, and a stranger would use them all.
                recalled = memory.recall(probes[: 2 if quick else None], on="sim", preset=preset, step_limit=PATIENCE)
                results[name] += [(-1 if name == _STRANGERS else at, each) for at, each in enumerate(recalled)]
        for name, pairs in results.items():
            assert {each.judge for _, each in pairs} == {"gateware"}
            right, matched = sum(each.index == at for at, each in pairs), sum(e.index is not None for _, e in pairs)
            row = {"preset": preset, "damage": name, "probes": len(pairs), "restored": percent(right, len(pairs))}
            cycles = np.median([each.cycles or 0 for _, each in pairs])
            rows.append(row | {"wrong": percent(matched - right, len(pairs)), "median_us": round(cycles / clock)})
    yield "Recall by the simulated gateware alone, %: full memories of photographs", rows
