"""What the parts of the evidence stage, and its program, agree on."""

from typing import Any

from amaranth.lib import data

from ....model.config import MemoryConfig
from ....model.evidence.gallery import useful_range
from ...shell.commands import IntEnum

WINDOW_ROWS = 4  # that a slope down spans
KINDS = 4  # of error: up, down, far up and far down

# Each has a bit for across and one for down.
EDGES = data.StructLayout({"rising": 2, "falling": 2})
MARKED_EDGES = data.StructLayout({"all": EDGES, "bold": EDGES})


class Scan(IntEnum, shape=3):
    """A pass over the pixels of the probe, the leader, and one group of stored images."""

    TAKE = 0  # the probe arrives, and is measured against the group
    PLAIN = 1  # each picture has all its own edges, and distances are to the probe
    ALIGNED = 2  # the probe and the leader have edges only where both are in view, and distances are to the leader
    KEEP = 3  # the chosen image becomes the leader
    CUE = 4  # the chosen image takes the place of the probe
    FEED = 5  # the probe goes to the network


# What is tallied, and the most that a pixel adds to it. A pass can give a run of these, in this order.
LEVEL_TALLIES = {"outliers": 1, "gray": 1, "gray_errors": 1, "contested": 1, "squares": 0, "vote_squares": 0, "ours": 2}
SHARED_TALLIES = {"agreeing": 2, "opposed": 2}
EDGE_TALLIES = dict.fromkeys(
    [
        *("theirs", "ours_bold", "theirs_bold", "ours_unmatched", "theirs_unmatched"),
        *(f"{place}_{what}" for place in ("faint", "calm") for what in ("ours", "theirs", "agreeing", "opposed")),
        *(f"{place}_bends_{what}" for place in ("faint", "calm") for what in ("agreeing", "opposed")),
    ],
    2,
)
KIND_TALLIES = {"places": 1, "hits": 1, "both": 4, "first": 4, "second": 4, "pairs": 4}
TALLIES = LEVEL_TALLIES | SHARED_TALLIES | EDGE_TALLIES | KIND_TALLIES


def tally_limit(config: MemoryConfig, name: str) -> int:
    """A 0 in the tables stands for the square of full scale."""
    return config.pixels * (TALLIES[name] or (config.levels - 1) ** 2)


def reach(config: MemoryConfig) -> int:
    return useful_range(config.shift_range, config.size)


def stride(config: MemoryConfig) -> int:
    """Cycles from a row to the next. Empty places between them keep slopes and shifts from wrapping round."""
    return config.width + max(2, reach(config))


def longest_lag(config: MemoryConfig) -> int:
    """A shift is one picture starting later than the other."""
    return reach(config) * (stride(config) + 1)


def edge_lanes(config: MemoryConfig) -> int:
    """The stored images whose edges one pass scores."""
    return 1 if config.compact else config.edge_lanes or config.lanes


def score_count(config: MemoryConfig) -> int:
    """For each lane: a row of shifts and the image's edges, or one score and five sets of the leader's edges."""
    return max(6, 2 * reach(config) + 2)


def key_layout(config: MemoryConfig) -> data.StructLayout:
    """The least key is the levels' leader. `unfit`, `black` and `white` say at which of the probe's pixels it errs."""
    image, distance = range(config.groups * config.lanes), range(config.pixels * (config.levels - 1) + 1)
    return data.StructLayout({"black": 1, "white": 1, "image": image, "distance": distance, "unfit": 1})


def pixel_layout(config: MemoryConfig) -> data.StructLayout:
    """One place of a pass. `picked` is the image in the chosen lane, and `scored` those of its `edge_lanes`.

    `inside` is the stored images' frame.
    """
    level = config.planes
    levels: dict[str, Any] = {
        "probe": level,
        "leader": level,
        "picked": level,
        "lanes": data.ArrayLayout(level, config.lanes),
    }
    levels["scored"] = data.ArrayLayout(level, edge_lanes(config))
    return data.StructLayout(levels | {"inside": 1, "probe_inside": 1, "known": 1})
