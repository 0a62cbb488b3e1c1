"""How often each symbol comes where both codes have an edge. The score that chance would give follows from that."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ....model.recognizer.config import Encoding
from ...lib.pipeline import counter, delayed, delayed_flag
from ...lib.ram import DualPortRam
from ...lib.stage import Stage
from ..timing import bins
from .tally import pair_layout


class Histogram(wiring.Component):
    """A bin for each symbol of the probe, and above those for each of the leader.

    `clear` empties them, one a cycle, until `cleared`. Between passes, `count` follows `bin` by two cycles.
    """

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        ports = {
            "clear": In(1),
            "cleared": Out(1),
            "pairs": In(pair_layout(encoding)),
            "bin": In(range(bins(encoding))),
            "count": Out(range(encoding.coded + 1)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        encoding, pairs, clearing = self._encoding, self.pairs, Signal(name="clearing")
        m.submodules.ram = ram = DualPortRam(depth=bins(encoding), width=len(self.count))
        emptied, last = counter(m, "emptied", bins(encoding), clearing)
        m.d.sync += clearing.eq(self.clear | clearing & ~last)
        m.d.comb += self.cleared.eq(last)

        # A bin is written two cycles after its read, and so before the next pair asks for it.
        second = delayed_flag(m, pairs.valid)
        symbol = Mux(second, Cat(delayed(m, pairs.theirs), 1), pairs.ours)
        given = Stage(m, "binned", bin=Mux(clearing, emptied, symbol))
        issue = given.flag(counts=pairs.valid | second, clears=clearing).then("issue")
        arrived = issue.then("fetched").then("arrived", count=ram.read_data)
        writes = arrived.counts | arrived.clears
        m.d.comb += ram.reads(Mux(issue.counts, issue.bin, self.bin), issue.counts | ~writes)
        m.d.comb += ram.writes(arrived.bin, Mux(arrived.clears, 0, arrived.count + 1), writes)
        m.d.comb += self.count.eq(arrived.count)
        return m
