"""The counts from which the verdict's figures are made. `compare` in the model takes the same ones."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import C, Cat, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....model.recognizer.coding import symbol_ones
from ....model.recognizer.config import Encoding
from ...lib.pipeline import delayed
from ...lib.stage import Stage
from ...shell.commands import IntEnum
from .neighbours import edge_layout, symbol_layout


class Pass(IntEnum, shape=2):
    """What a pass over the codes counts. The three share their counters."""

    SUPPORT = 0
    SHAPE = 1
    RIVAL = 2


def counts(encoding: Encoding) -> dict[Pass, dict[str, int]]:
    """Each pass's counts, in the order of the counters, with the most that they can come to."""
    ones, edges, places = encoding.ones, encoding.coded, min(encoding.hypercolumns, 2 * encoding.coded)
    support = {"places": edges, "shared": ones, "off_shared": ones, "off_ones": ones}
    shape = {"distance": places, "our_edges": edges, "clear_shared": ones, "clear_ones": ones}
    rival = {"rivals_distance": places, "wins": ones, "own_shared": ones, "own_ones": ones}
    return {
        Pass.SUPPORT: support | {"centre_shared": ones, "centre_ones": ones, "all_ones": 2 * ones},
        Pass.SHAPE: shape | {"our_repeats": 2 * edges, "their_repeats": 2 * edges, "their_edges": edges},
        Pass.RIVAL: rival | {"losses": ones, "firm_losses": ones},
    }


def counter_limits(encoding: Encoding) -> list[int]:
    passes = [list(each.values()) for each in counts(encoding).values()]
    return [max(each[at] for each in passes if at < len(each)) for at in range(max(map(len, passes)))]


def pair_layout(encoding: Encoding) -> data.StructLayout:
    """The probe's and the leader's symbols in a hypercolumn where both have an edge."""
    return data.StructLayout({"valid": 1, "ours": symbol_layout(encoding), "theirs": symbol_layout(encoding)})


class Tally(wiring.Component):
    """Counts, from `clear` to `done`, what the pass `kind` asks for. `pairs` come at most every third cycle."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        totals = {f"count{at}": range(limit + 1) for at, limit in enumerate(counter_limits(encoding))}
        ports = {
            "clear": In(1),
            "kind": In(Pass),
            "i": In(edge_layout(encoding)),
            "pairs": Out(pair_layout(encoding)),
            "totals": Out(data.StructLayout(totals)),
            "done": Out(1),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        theirs = delayed(m, self.i)
        ours = delayed(m, theirs)
        given = Stage(m, "met", ours=ours, theirs=theirs, rival=self.i).flag(valid=self.i.closes, ends=self.i.ends)
        compared = self._compared(given)
        m.d.comb += self.pairs.valid.eq(given.valid & (ours.symbol.level != 0) & (theirs.symbol.level != 0))
        m.d.comb += self.pairs.ours.eq(ours.symbol), self.pairs.theirs.eq(theirs.symbol)

        terms, addends = self._terms(compared), dict[int, list[Value]]()
        for kind, names in counts(self._encoding).items():
            for at, name in enumerate(names):
                addends.setdefault(at, []).append(Mux(self.kind == kind, terms[name], 0))
        chosen = compared.then("chosen", addends=[reduce(or_, options) for options in addends.values()])
        with m.If(self.clear):
            m.d.sync += self.totals.eq(0)
        with m.Elif(chosen.valid):
            for (name, _), addend in zip(self.totals.shape(), chosen.addends, strict=True):
                m.d.sync += self.totals[name].eq(self.totals[name] + addend)
        m.d.comb += self.done.eq(chosen.ends)
        return m

    def _compared(self, given: Stage) -> Stage:
        """Ones lie on an arc about the winner, so only those places are looked at that the first symbol's can reach."""
        ours, theirs, rival = (edge.symbol for edge in (given.ours, given.theirs, given.rival))
        turned = given.then(
            "turned",
            seen=[_turned(ours, ours), _turned(theirs, ours), _turned(rival, ours)],
            seen_by_them=[_turned(theirs, theirs), _turned(rival, theirs)],
            marks=[edge[mark] for edge in (given.ours, given.theirs) for mark in ("line", "across", "down")],
            centre=given.ours.centre,
            differ=[ours.as_value() != theirs.as_value(), theirs.as_value() != rival.as_value()],
        )
        arcs = [self._arc(symbol) for symbol in (*turned.seen, *turned.seen_by_them)]
        return turned.then("compared", arcs=[*arcs[:4], (arcs[3] & ~arcs[4]).any()])

    def _arc(self, symbol: Value) -> Value:
        """A symbol's ones about orientation 0."""
        reach, table = self._encoding.widest // 2, symbol_ones(self._encoding)
        planes = [sum(int(one) << at for at, one in enumerate(table[:, turn])) for turn in range(-reach, reach + 1)]
        return Cat(C(plane, 1 << len(symbol)).bit_select(symbol, 1) for plane in planes)

    def _terms(self, stage: Stage) -> dict[str, Value]:
        (ours, theirs, rival, all_theirs, own), (our_line, *our_runs, their_line) = stage.arcs, stage.marks[:4]
        middle, most = self._encoding.widest // 2, self._encoding.widest
        both, shared, ones = ours[middle] & all_theirs[middle], _ones(ours & theirs, most), _ones(all_theirs, most)
        clear, losses = both & ~our_line, _ones(ours & ~theirs & rival, most)
        regions = {
            "off": both & ~(our_line & their_line),
            "centre": both & stage.centre,
            "clear": clear,
            "own": clear & own,
        }
        return {
            **{f"{name}_shared": Mux(where, shared, 0) for name, where in regions.items()},
            **{f"{name}_ones": Mux(where, ones, 0) for name, where in regions.items()},
            "places": both,
            "shared": shared,
            "all_ones": Mux(both, _ones(Cat(ours, all_theirs), 2 * most), 0),
            "distance": stage.differ[0],
            "our_edges": ours[middle],
            "their_edges": all_theirs[middle],
            "our_repeats": _ones(Cat(our_runs), 2),
            "their_repeats": _ones(Cat(stage.marks[4:]), 2),
            "rivals_distance": stage.differ[1],
            "wins": _ones(ours & theirs & ~rival, most),
            "losses": losses,
            "firm_losses": Mux(both, losses, 0),
        }


def _turned(symbol: Any, origin: Any) -> Value:
    """`symbol`, with its orientation counted from that of `origin`."""
    turn = C(0) if symbol is origin else symbol.orientation - origin.orientation
    return Cat((turn | C(0, len(symbol.orientation)))[: len(symbol.orientation)], symbol.level)


def _ones(bits: Value, most: int) -> Value:
    return sum(bits, C(0, 0))[: most.bit_length()]
