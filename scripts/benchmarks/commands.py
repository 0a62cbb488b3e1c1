"""Whole commands and API calls on a tiny job, the papers' job, and ten times that: seconds and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

from measure import show, timed

from graymem import ImageMemory, Recognizer, damage, samples, write_image

SOURCES = ("moon.png", "hubble_deep_field.jpg", "cell.png", "motorcycle_right.png", "page.png", "text.png")
# The images and their side for the memory, and the frames for the recognizer.
JOBS = {"tiny": (4, 11, 4), "papers": (32, 50, 2450), "ten times": (80, 100, 24_500)}
COMMANDS = [
    "store pictures -o m.gmem",
    "damage pictures -o probes",
    "recall m.gmem probes/0.png",
    "recall m.gmem probes -o restored",
    "info m.gmem -o sheet.png",
    "remove m.gmem 1.png",
    "add m.gmem pictures/1.png",
    "evaluate m.gmem --trials 1",
    "plan pictures",
    "export m.gmem",
    "recall m.gmem probes/0.png --on sim",
    "recall m.gmem probes/2.png --on sim",
    "store pictures -o n.gmem --on sim",
    "index frames -o i.gidx",
    "find i.gidx frames/0.png",
    "find i.gidx frames/0.png --search",
    "find i.gidx frames/0.png --on sim",
    "find i.gidx frames/2.png --on sim",
]
CALLS = [
    "ImageMemory.learn(images)",
    "memory.recall(probes[0])",
    "memory.recall(probes)",
    "memory.save(file)",
    "ImageMemory.load(file)",
    "memory.remove(last), memory.add(images[last])",
    "Recognizer.learn(frames)",
    "recognizer.find(frames[0])",
    "recognizer.find(frames[0], search=True)",
    "recognizer.remove(last), recognizer.add(frames[last])",
    "recognizer.save(file)",
    "Recognizer.load(file)",
]

# A child's peak counts from its parent's size at the fork, so a small go-between starts the command.
LAUNCHER = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def run(command, folder):
    words = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, "-m", "graymem", *command.split()]
    start = time.perf_counter()
    done = subprocess.run(
        words, cwd=folder, capture_output=True, text=True, env=os.environ | {"GRAYMEM_CACHE": "cache"}
    )
    if done.returncode > 1:
        raise SystemExit(f"{command}: {done.stderr}")
    return f"{time.perf_counter() - start:.2f} s, {int(done.stdout) // 1024} MB"


def call(text, names):
    """The memory is what the call itself allocates."""
    job = partial(eval, compile(text, "call", "eval"), globals(), names)
    seconds, _ = timed(job, 0.3)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{float(f'{seconds * 1e3:.2g}'):,g} ms, {peak / 2**20:.1f} MB"


def measure(count, side, frame_count):
    images = samples.photographs(count, (side, side), seed=7, sources=SOURCES)
    frames = samples.photographs(frame_count, (128, 128), 256, seed=7, sources=SOURCES)
    with tempfile.TemporaryDirectory() as folder:
        for name, stack, levels in (("pictures", images, 16), ("frames", frames, 256)):
            for number, image in enumerate(stack):
                write_image(Path(folder, name, f"{number}.png"), image, levels)
        names = {"images": images, "frames": frames, "probes": damage.gaussian(images, 1.7), "file": Path(folder, "f")}
        names |= {"last": count - 1, "memory": ImageMemory.learn(images), "recognizer": Recognizer.learn(frames)}
        return {command: run(command, folder) for command in COMMANDS} | {text: call(text, names) for text in CALLS}


columns = {name: measure(*job) for name, job in JOBS.items()}
rows = [{"": f"`{row}`"} | {name: column[row] for name, column in columns.items()} for row in COMMANDS + CALLS]
show("Commands and calls (the first `--on sim` of each core compiles it)", rows)
