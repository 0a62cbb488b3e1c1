"""Each preset: routed resources and clock, and for the memories simulated cycles and the time through the link."""

import numpy as np
from measure import show, timed

from graymem import ImageMemory, MemoryConfig, damage, generate, samples
from graymem.boards.build import build
from graymem.boards.presets import PRESETS
from graymem.hw.memory_timing import step_cycles
from graymem.model import tiles
from graymem.sim.board import SimulatedBoard

LINK_PROBES = 16


def routed(name, design):
    built = build(design)
    return {"preset": name, **built.used, "clock_MHz": built.clock_mhz, "Fmax_MHz": built.fmax_mhz}


def simulated(name, design):
    """Recall is one run of the network at σ = 1.7, or at 0.5 with the paper's independent planes."""
    config = design.config
    images = tiles.cut(samples.example_3(), config.size) if name == "ulx3s" else generate(config.capacity, config.size)
    probes = damage.gaussian(images, 0.5 if config.dense else 1.7)
    memory = ImageMemory.learn(images, on="sim", preset=name)
    cycles = np.median([result.cycles for result in memory.recall(probes, on="sim", preset=name, retry=False)])

    board, batch = SimulatedBoard(design), np.resize(probes, (LINK_PROBES, *probes.shape[1:]))
    memory.recall(images[0], on=board)
    start = board.cycles
    memory.recall(batch, on=board, retry=False)
    linked = (board.cycles - start) / LINK_PROBES / design.clock_mhz
    pixels_alone = config.pixels * config.planes / 8 * 10 / design.baud * 1e6
    return {
        "preset": name,
        "learn_cycles": memory.cycles,
        "learn_ms": round(memory.cycles / design.clock_mhz / 1e3, 1),
        "CPU_learn_ms": round(timed(lambda: ImageMemory.learn(images, preset=name))[0] * 1e3, 1),
        "recall_cycles": int(cycles),
        "recall_us": round(cycles / design.clock_mhz),
        "CPU_recall_us": round(
            np.median([timed(lambda p=p: memory.recall(p, retry=False), 0.02)[0] for p in probes]) * 1e6
        ),
        "step,_%_of_bandwidth": round(100 * config.words / step_cycles(config), 1),
        "with_link_us": round(linked),
        "pixels,_%_of_line": round(100 * pixels_alone / linked),
    }


show("Presets, routed", [routed(*preset) for preset in PRESETS.items()])
show(
    "Memory presets, simulated",
    [simulated(*preset) for preset in PRESETS.items() if isinstance(preset[1].config, MemoryConfig)],
)
