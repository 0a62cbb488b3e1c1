"""From raster pixels to the windows of the hypercolumns."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...model.recognizer.config import Encoding
from ..lib.pipeline import counter, delayed, delayed_flag
from ..lib.ram import DualPortRam, Ring
from .commands import PIXEL_BITS
from .streams import flow, pair_layout, pooled_shape
from .timing import line_rows, window_cycles


class Pooler(wiring.Component):
    """Adds up squares of pixels. `row_done` comes with the last pixel of a row of squares."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__({"i": In(flow(PIXEL_BITS)), "o": Out(flow(pooled_shape(encoding))), "row_done": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pool, squares = self._encoding.pool, self._encoding.width // self._encoding.pool
        x, last_x = counter(m, pool, self.i.valid)
        _, last_square = counter(m, squares, self.i.valid & last_x)
        line_done = self.i.valid & last_x & last_square
        y, last_y = counter(m, pool, line_done)
        m.d.comb += self.row_done.eq(line_done & last_y)

        across = Signal(range(255 * pool + 1), reset_less=True)
        with m.If(self.i.valid):
            m.d.sync += across.eq(Mux(x == 0, 0, across) + self.i.payload)
        total = across
        if pool > 1:
            m.submodules.above = above = Ring(depth=squares, width=len(self.o.payload))
            total = across + Mux(delayed(m, y == 0), 0, above.head)
            m.d.comb += above.advance.eq(delayed_flag(m, self.i.valid & last_x)), above.tail.eq(total)
        m.d.comb += self.o.payload.eq(delayed(m, total))
        m.d.comb += self.o.valid.eq(delayed_flag(m, self.i.valid & last_x & last_y, 2))
        return m


class LineBuffer(wiring.Component):
    """Keeps the latest pooled rows, and reads out each band of windows as soon as it is complete.

    A frame's first band also waits for `clear_ahead`, and `started` pulses as it begins.
    Pixels are held up only while the buffer is full. `taken` comes with a frame's last pixel.
    """

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        super().__init__(
            {
                "i": In(stream.Signature(PIXEL_BITS)),
                "o": Out(flow(pair_layout(encoding))),
                "clear_ahead": In(1),
                "started": Out(1),
                "taken": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        encoding, rows = self._encoding, line_rows(self._encoding)
        m.submodules.pooler = pooler = Pooler(encoding)
        filled, top = Signal(range(rows + 1)), Signal(range(rows))
        _, last_row = counter(m, encoding.height // encoding.pool, pooler.row_done)
        m.d.comb += [
            self.taken.eq(pooler.row_done & last_row),
            self.i.ready.eq(~filled[-1]),
            pooler.i.valid.eq(self.i.valid & self.i.ready),
            pooler.i.payload.eq(self.i.payload),
        ]

        running, in_frame = Signal(), Signal()
        band_done = self._scan(m, running, top, pooler.o)
        _, last_band = counter(m, encoding.rows, band_done)
        spent = Mux(last_band, encoding.side, encoding.hop)
        m.d.sync += filled.eq(filled + pooler.row_done - Mux(band_done, spent, 0))
        with m.If(band_done):
            m.d.sync += running.eq(0), in_frame.eq(~last_band), top.eq(top + spent)
        with m.Elif(~running & (filled >= encoding.side) & (in_frame | self.clear_ahead)):
            m.d.sync += running.eq(1)
            m.d.comb += self.started.eq(~in_frame)
        return m

    def _scan(self, m: Module, running: Value, top: Value, pooled: Any) -> Value:
        """Walk the upper half of each window, and its mirror image. Gives the pulse that ends a band."""
        encoding, side = self._encoding, self._encoding.side
        tap, last_tap = counter(m, window_cycles(encoding), running)
        x, last_x = counter(m, side, running)
        y, _ = counter(m, window_cycles(encoding) // side, running & last_x)
        left, last_window = counter(m, encoding.columns, running & last_tap, stride=encoding.hop)
        reading = delayed_flag(m, running & (y < side // 2))

        squares = encoding.width // encoding.pool
        column, last_column = counter(m, squares, pooled.valid)
        row, _ = counter(m, line_rows(encoding), pooled.valid & last_column)

        def address(row: Value, column: Value) -> Value:
            return Cat(column[: ceil_log2(squares)], row[: len(top)])

        for name, down, across in (("near", y, x), ("far", side - 1 - y, side - 1 - x)):
            ram = DualPortRam(depth=1 << len(address(row, column)), width=len(pooled.payload))
            m.submodules[name] = ram
            place = Signal.like(column)
            m.d.comb += [
                ram.write.eq(pooled.valid),
                ram.write_address.eq(address(row, column)),
                ram.write_data.eq(pooled.payload),
                place.eq(left + across),
                ram.read.eq(reading),
                ram.read_address.eq(delayed(m, address(top + down, place))),
                self.o.payload[name].eq(delayed(m, ram.read_data)),
            ]
        m.d.comb += self.o.valid.eq(delayed_flag(m, reading, 2)), self.o.payload.tap.eq(delayed(m, tap, 3))
        return running & last_tap & last_window
