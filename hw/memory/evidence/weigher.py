"""The evidence stage's parts, joined."""

from amaranth import Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...calculator.machine import Calculator
from ...lib.pipeline import delayed
from ..interfaces import table_port
from .decision import evidence_program
from .edges import EdgeStreams
from .lanes import Distances, Scores
from .layouts import Scan, reach
from .scanner import Scanner
from .tallies import Tallies


def decision_layout(config: MemoryConfig) -> data.StructLayout:
    shifts = range(-reach(config), reach(config) + 1)
    return data.StructLayout({"borne_out": 1, "shift_x": shifts, "shift_y": shifts})


class Weigher(wiring.Component):
    """Takes a probe from `i` while `run` is high, weighs it against the first `images`, and raises `decided`.

    Until then `image` changes, and `label` must give its class within two cycles. Afterwards `image` is the nearest.
    If `recalling`, the probe is then offered on `o`, and after `wants_cue` the nearest image too.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        items = stream.Signature(config.planes + 1)
        ports = {
            "run": In(1),
            "recalling": In(1),
            "images": In(range(config.capacity + 1)),
            "i": In(items),
            "image": Out(range(config.capacity)),
            "label": In(range(config.capacity + 1)),
            "decided": Out(1),
            "decision": Out(decision_layout(config)),
            "o": Out(items),
            "wants_cue": In(1),
            "table": Out(table_port(config)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        m.submodules.calculator = calculator = Calculator(evidence_program(config))
        m.submodules.scanner = scanner = Scanner(config)
        m.submodules.edges = edges = EdgeStreams(config)
        m.submodules.distances = distances = Distances(config)
        m.submodules.scores = scores = Scores(config)
        m.submodules.tallies = tallies = Tallies(config)
        asked, seen = calculator.outputs, calculator.inputs
        for name in ("i", "o", "table"):
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(scanner, name))

        start = calculator.written.scan
        shared = {
            "pixel": scanner.pixel,
            "active": delayed(m, asked.scan != Scan.TAKE),
            "aligned": delayed(m, asked.scan == Scan.ALIGNED),
            "clear": delayed(m, start),
            "start": start,
            **{name: getattr(edges, name) for name in ("ours", "theirs", "stored", "clipped")},
            **{name: asked[name] for name, _ in asked.shape()},
        }
        for part in (scanner, edges, distances, scores, tallies):
            inputs = [name for name, member in part.signature.members.items() if member.is_port and member.flow == In]
            m.d.comb += [getattr(part, name).eq(shared[name]) for name in inputs]

        counted = {"recalling": self.recalling, "images": self.images}
        counted |= {"known": scanner.known, "label": self.label, "differs": distances.differs}
        counted |= {f"count{at}": count for at, count in enumerate(scores.counts)}
        counted |= {f"key{lane}": key.as_value() for lane, key in enumerate(distances.keys)}
        counted |= {name: tallies.totals[name] for name, _ in tallies.totals.shape()}
        m.d.comb += [seen[name].eq(value) for name, value in counted.items()]
        m.d.comb += [
            calculator.run.eq(self.run),
            calculator.hold.eq(scanner.busy | (asked.decided & ~self.wants_cue)),
            self.image.eq(calculator.index),
            self.decided.eq(asked.decided),
            *(self.decision[name].eq(asked[name]) for name, _ in self.decision.shape()),
        ]
        return m
