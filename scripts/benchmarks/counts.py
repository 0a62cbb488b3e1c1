"""What a count of images costs: the processor time and peak memory of `store`, and of `recall` for one probe.

Arguments choose the jobs, as COUNT:WIDTHxHEIGHT.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import show

from graymem import damage, samples, write_image
from graymem.cli.common import size

JOBS = ["32:50x50", "100:50x50", "300:50x50", "1000:50x50", "32:1920x1080"]

# Only a process of its own keeps this one's pictures out of the command's peak.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss // 1024:,} MB")
"""


def cost(command, folder):
    words = [sys.executable, "-S", "-c", METER, sys.executable, "-m", "graymem", *command.split()]
    return subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def measure(job):
    count, shape = job.split(":")
    images = samples.photographs(int(count), size(shape), seed=1)
    with tempfile.TemporaryDirectory() as folder:
        for number, image in enumerate(images):
            write_image(Path(folder, "pictures", f"{number}.png"), image)
        write_image(Path(folder, "probe.png"), damage.salt_and_pepper(images[0], 0.1))
        return {
            "images": count,
            "size": shape,
            "store": cost("store pictures -o m.gmem", folder),
            "recall": cost("recall m.gmem probe.png", folder),
            "file": f"{Path(folder, 'm.gmem').stat().st_size / 2**20:.1f} MB",
        }


show("What a count of images costs", [measure(job) for job in sys.argv[1:] or JOBS])
