"""The saturating update, equations (1) and (2) of the 2003 paper."""

from typing import Any

from amaranth import C, Cat, Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...model.config import Network
from ..lib.pipeline import delayed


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

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        shift, one = self._network.step_shift, self._network.one

        # A sum that crosses the whole box ends at the wall whatever its size, so only its low bits are added.
        low_bits = min(len(self.sum) - 1, shift + self._network.fraction_bits + 1)
        upper = self.sum[low_bits:]
        far = delayed(m, upper.any() & ~upper.all() & ~self.keep)
        near = delayed(m, Mux(self.keep, 0, Cat(self.sum[:low_bits], self.sum[-1]))).as_signed()
        negative = near[-1]
        state = delayed(m, self.state)

        half = (1 << shift) >> 1
        rounding = Mux(negative, C(max(half - 1, 0), shift), C(half, shift))
        moved = delayed(m, (near + Cat(rounding, state).as_signed()).shift_right(shift))
        at_top, at_bottom = delayed(m, far & ~negative), delayed(m, far & negative)

        clamped = Mux(moved >= one, one, Mux(moved < -one, -one, moved))
        updated = delayed(m, Mux(at_top, one, Mux(at_bottom, -one, clamped))[: len(self.state)].as_signed())
        m.d.comb += self.updated.eq(updated), self.changed.eq(updated != delayed(m, state, 2))
        return m
