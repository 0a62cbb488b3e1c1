"""The headline figures, from the gateware alone: cores that judge, in the compiled simulator."""

from collections import Counter
from pathlib import Path

from .. import samples
from ..memory import ImageMemory
from ..model.config import PATIENCE
from .method import Tables, percent
from .views import Views

_STRANGERS = "never stored"
_DAMAGES = ("camera", "gain halved", "half black", "noise, sigma 1.7", _STRANGERS)
# The preset, or None for a core of the job's size; then the images, their side, and the sets.
_CORES = [(None, 32, 50, 8), ("icebreaker-recall", 50, 25, 1)]


def run(folder: Path, seed: int, quick: bool) -> Tables:
    rows = []
    for preset, count, side, sets in _CORES:
        right, wrong, tried = (Counter[str]() for _ in range(3))
        for number in range(seed, seed + (1 if quick else sets)):
            views = Views(count, side, number)
            memory = ImageMemory.learn(views.memory.images, preset=preset)
            strangers = samples.photographs(count, (side, side), seed=number, sources=samples.TUNING)
            for name in _DAMAGES:
                probes = (strangers if name == _STRANGERS else views.probes(name)[0])[: 2 if quick else None]
                # No match takes more steps than these, and a stranger would use them all.
                for at, result in enumerate(memory.recall(probes, on="sim", preset=preset, step_limit=PATIENCE)):
                    assert result.judge == "gateware"
                    tried[name] += 1
                    if result.index is not None:
                        (right if result.index == at and name != _STRANGERS else wrong)[name] += 1
        for name, total in tried.items():
            figures = {"probes": total, "restored": percent(right[name], total), "wrong": percent(wrong[name], total)}
            rows.append({"stored": f"{count} of {side}x{side}", "damage": name, **figures})
    yield "Recall by the simulated gateware alone, %: full memories of photographs", rows
