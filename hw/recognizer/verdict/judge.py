"""The calculator with the verdict's program, and the logic that counts for it."""

from typing import Any

from amaranth import Array, Cat, Module, ResetInserter, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.recognizer.config import RecognizerConfig
from ....model.recognizer.patterns import CHECKSUM_BITS, Patterns
from ....model.recognizer.verdict import VERIFIED
from ...calculator.machine import Calculator
from ...lib.pipeline import counter, flow
from ..commands import RULING
from ..streams import index_bits
from .fetcher import Fetcher, fetch_layout
from .histogram import Histogram
from .neighbours import Neighbours
from .program import verdict_program
from .tags import Tags, tagging_layout
from .tally import Tally


class Judge(wiring.Component):
    """Stands between the banks and the ranking. While `run` is high, it tries the `shortlist` and gives its `ruling`.

    It reads codes through `fetches` and `symbols`. With `again` it asks for another sweep, in which it turns away
    the scores of the leader's kin, and waits while `sweeping`. `restart` comes before each sweep. The ruling also
    leaves on `o`, field by field, and `done` comes with the last. It holds until the next frame's first sweep.
    """

    def __init__(self, config: RecognizerConfig, preload: Patterns | None) -> None:
        self._config, self._preload = config, preload
        scores = flow(range(config.ones + 1))
        ports = {
            "tagging": In(tagging_layout(config)),
            "checksum": In(CHECKSUM_BITS),
            "scores": In(scores),
            "passed": Out(scores),
            "turned_away": Out(1),
            "ranked": In(index_bits(config)),
            "shortlist": In(data.ArrayLayout(signed(index_bits(config) + 1), VERIFIED)),
            "fetches": Out(flow(fetch_layout(config))),
            "symbols": In(flow(config.symbol_bits)),
            **dict.fromkeys(("restart", "run", "sweeping"), In(1)),
            **dict.fromkeys(("again", "done"), Out(1)),
            "ruling": Out(RULING),
            "o": Out(stream.Signature(config.item_bits)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        calculator = Calculator(verdict_program(self._config))
        m.submodules.calculator = ResetInserter(self.restart & ~self.run)(calculator)
        m.submodules.tags = tags = Tags(self._config, self._preload)
        inputs, outputs, written = calculator.inputs, calculator.outputs, calculator.written
        wiring.connect(m, wiring.flipped(self.scores), tags.i)
        wiring.connect(m, tags.o, wiring.flipped(self.passed))
        counting = self._count(m, calculator)
        m.d.comb += [
            *(getattr(tags, name).eq(getattr(self, name)) for name in ("tagging", "checksum", "restart", "ranked")),
            *(inputs[f"rank{at}"].eq(index) for at, index in enumerate(self.shortlist)),
            inputs.copy.eq(tags.copy),
            inputs.kin.eq(tags.kin),
            tags.index.eq(outputs.index),
            tags.choose.eq(written.choose),
            calculator.run.eq(self.run),
            calculator.hold.eq(written.index | written["pass"] | counting | written.sweep | self.sweeping),
            self.again.eq(written.sweep),
            self.turned_away.eq(self.run & tags.kin),
            self.ruling.accepted.eq(outputs.accepted),
            self.ruling.index.eq(outputs.index),
            self.ruling.label.eq(tags.label),
        ]

        given = self.o.valid & self.o.ready
        field, last = counter(m, "field", len(RULING.members), given)
        m.d.comb += self.o.valid.eq(self.run & outputs.done), self.done.eq(given & last)
        m.d.comb += self.o.payload.eq(Array(self.ruling[name] for name in RULING.members)[field])
        return m

    def _count(self, m: Module, calculator: Any) -> Value:
        """A pass over the codes for each write to the program's `pass`. Gives the flag that is high until it ends."""
        config, outputs, start = self._config, calculator.outputs, calculator.written["pass"]
        m.submodules.fetcher = fetcher = Fetcher(config)
        m.submodules.neighbours = neighbours = Neighbours(config)
        m.submodules.tally = tally = Tally(config)
        m.submodules.histogram = histogram = Histogram(config)
        wiring.connect(m, fetcher.o, wiring.flipped(self.fetches))
        wiring.connect(m, wiring.flipped(self.symbols), neighbours.i)
        for role in ("leader", "rival"):
            bank = outputs[f"{role}_bank"] if config.banks > 1 else Cat()
            m.d.comb += getattr(fetcher, role).eq(Cat(bank, outputs[f"{role}_address"]))
        m.d.comb += histogram.clear.eq(start), tally.clear.eq(start), fetcher.start.eq(histogram.cleared)
        m.d.comb += tally.kind.eq(outputs["pass"]), tally.i.eq(neighbours.o), histogram.pairs.eq(tally.pairs)
        m.d.comb += histogram.bin.eq(outputs.bin), calculator.inputs.in_bin.eq(histogram.count)
        m.d.comb += [calculator.inputs[name].eq(tally.totals[name]) for name, _ in tally.totals.shape()]
        counting = Signal()
        m.d.sync += counting.eq(start | counting & ~tally.done)
        return counting
