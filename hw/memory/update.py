"""The saturating update, equations (1) and (2) of the 2003 paper."""

from amaranth import C, Cat, Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.config import Network
from ..lib.stage import Stage


class SaturatingUpdate(wiring.Component):
    """`updated` = clamp(`state` + round(`sum` / 2^k)), halves away from zero, `LATENCY` cycles later.

    With `keep`, the sum counts as zero. `changed` comes with `updated`.
    """

    LATENCY = 3

    def __init__(self, network: Network, sum_bits: int) -> None:
        self._network = network
        state = signed(network.state_bits)
        super().__init__(
            {"state": In(state), "sum": In(signed(sum_bits)), "keep": In(1), "updated": Out(state), "changed": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        shift, one = self._network.step_shift, self._network.one

        # A sum that crosses the whole box ends at the wall whatever its size, so only its low bits are added.
        low_bits = min(len(self.sum) - 1, shift + self._network.fraction_bits + 1)
        upper = self.sum[low_bits:]
        far = upper.any() & ~upper.all() & ~self.keep
        near = Mux(self.keep, 0, Cat(self.sum[:low_bits], self.sum[-1])).as_signed()
        narrowed = Stage(m, "given", state=self.state).then("narrowed", far=far, near=near)

        half, negative = (1 << shift) >> 1, narrowed.near[-1]
        rounding = Mux(negative, C(max(half - 1, 0), shift), C(half, shift))
        moved = (narrowed.near + Cat(rounding, narrowed.state).as_signed()).shift_right(shift)
        added = narrowed.then("added", moved=moved, at_top=narrowed.far & ~negative, at_bottom=narrowed.far & negative)

        inside = Mux(added.moved >= one, one, Mux(added.moved < -one, -one, added.moved))
        updated = Mux(added.at_top, one, Mux(added.at_bottom, -one, inside))[: len(self.state)].as_signed()
        clamped = added.then("clamped", updated=updated).expect(self.LATENCY)
        m.d.comb += self.updated.eq(clamped.updated), self.changed.eq(clamped.updated != clamped.state)
        return m
