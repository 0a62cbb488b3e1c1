"""Passes over the pixels: the probe, the leader and a group of stored images, side by side in raster order."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed, delayed_flag, flags
from ...lib.ram import FrameMemory, read_stages
from ...lib.stage import Stage, select_latency, tree_select
from ..factored.layouts import word_layout
from ..gray import gray_decode
from ..interfaces import table_port
from .layouts import WINDOW_ROWS, Scan, edge_lanes, longest_lag, pixel_layout, stride

_PIPELINE = 24  # cycles from a pixel's read until it is counted everywhere, apart from the rows that follow it
_TAKING_TAIL = 8  # the same for its distance alone
_PREFETCH = 2


def _flush_cycles(config: MemoryConfig) -> int:
    return (WINDOW_ROWS - 1) * stride(config) + _PIPELINE


def taking_cycles(config: MemoryConfig) -> int:
    """The most that `Scan.TAKE` takes. What an abort left in the line buffers drains meanwhile."""
    return max(config.pixels + _TAKING_TAIL + 2, _flush_cycles(config))


def scan_cycles(config: MemoryConfig, lag: int = 0) -> int:
    return _PREFETCH + lag + config.height * stride(config) + _flush_cycles(config) + 3


class Raster(wiring.Component):
    """`lag` cycles after `start`, `inside` is high for each pixel of a frame, and low for the gaps between its rows."""

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__({"start": In(1), "lag": In(range(longest_lag(config) + 1)), "inside": Out(1), "busy": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        waiting, running, gap = flags("waiting", "running", "gap")
        left = Signal.like(self.lag, reset_less=True)
        column, row_ends = counter(m, "column", stride(config), running)
        _, last_row = counter(m, "row", config.height, row_ends)
        m.d.sync += left.eq(Mux(waiting, left - 1, self.lag)), waiting.eq(self.start | (waiting & (left != 0)))
        m.d.sync += running.eq((waiting & (left == 0)) | (running & ~(row_ends & last_row)))
        m.d.sync += gap.eq(~row_ends & (gap | (running & (column == config.width - 1))))
        m.d.sync += self.inside.eq(running & ~gap)
        m.d.comb += self.busy.eq(waiting | running)
        return m


class Scanner(wiring.Component):
    """Makes the pass `scan`, from `start` until `busy` falls. `pixel` has no frame's flag set between passes.

    It keeps the probe, and where one word of the table does not have every image, the leader too.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        items, lag = stream.Signature(config.planes + 1), range(longest_lag(config) + 1)
        ports = {
            "start": In(1),
            "scan": In(Scan),
            "group": In(range(config.groups)),
            "lane": In(range(config.lanes)),
            "leader_lane": In(range(config.lanes)),
            "probe_lag": In(lag),
            "image_lag": In(lag),
            "busy": Out(1),
            "i": In(items),
            "o": Out(items),
            "known": Out(range(config.pixels + 1)),
            "pixel": Out(pixel_layout(config)),
            "table": Out(table_port(config)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        m.submodules.probe = probe = FrameMemory(depth=config.pixels, shape=config.planes + 1)
        m.submodules.probe_raster = probe_raster = Raster(config)
        m.submodules.image_raster = image_raster = Raster(config)
        takes, feeds, cues = (
            delayed(m, self.scan == scan, name=scan.name) for scan in (Scan.TAKE, Scan.FEED, Scan.CUE)
        )
        started = Stage(m, "asked").flag(start=self.start).then("decoded")
        prefetched = started.flag(rasters=started.start & ~takes & ~feeds).then("prefetched", _PREFETCH - 1)
        m.d.comb += probe_raster.start.eq(prefetched.rasters), image_raster.start.eq(prefetched.rasters)
        m.d.comb += probe_raster.lag.eq(self.probe_lag), image_raster.lag.eq(self.image_lag)
        m.d.comb += (
            probe.play.eq(started.start & ~takes),
            probe.o.ready.eq(Mux(feeds, self.o.ready, probe_raster.inside)),
        )
        m.d.comb += self.o.valid.eq(probe.o.valid & feeds), self.o.payload.eq(probe.o.payload)

        taken = self.i.valid & self.i.ready
        m.d.sync += self.i.ready.eq((started.start & takes) | (self.i.ready & ~(taken & probe.filling)))
        with m.If(taken & ~self.i.payload[-1]):
            m.d.sync += self.known.eq(self.known + 1)

        issue = Stage(m, "issue", item=Mux(takes, self.i.payload, probe.o.payload))
        issue.flag(inside=taken | image_raster.inside, probe_inside=taken | probe_raster.inside)
        picked = self._read(m, issue, started.start)
        cued = picked.inside & cues
        m.d.comb += probe.i.valid.eq(taken | cued), probe.i.payload.eq(Mux(cues, picked.picked, self.i.payload))
        m.d.comb += self.pixel.probe.eq(picked.item[:-1]), self.pixel.known.eq(picked.probe_inside & ~picked.item[-1])
        m.d.comb += self.pixel.inside.eq(picked.inside), self.pixel.probe_inside.eq(picked.probe_inside)
        m.d.comb += self.pixel.picked.eq(picked.picked), self.pixel.lanes.eq(Cat(picked.lanes))
        m.d.comb += self.pixel.scored.eq(picked.scored)
        if config.groups > 1:
            self._keep_leader(m, picked, started.rasters)
        else:
            m.d.comb += self.pixel.leader.eq(picked.leader)

        scanning = started.start | prefetched.rasters | probe_raster.busy | image_raster.busy
        self._wait_for_the_tail(m, scanning, scanning & ~takes & ~feeds)
        return m

    def _read(self, m: Module, issue: Stage, start: Value) -> Stage:
        """A stored pixel is the signs of its entries, decoded."""
        config, table = self._config, self.table
        address = Signal(range(config.words), reset_less=True)
        with m.If(start):
            m.d.sync += address.eq(self.group)
        with m.Elif(issue.inside):
            m.d.sync += address.eq(address + config.groups)
        m.d.comb += table.active.eq(issue.inside), table.read.eq(-1), *(port.eq(address) for port in table.address)
        *_, arrived = read_stages(issue)
        entries = zip(*(word_layout(config)(word) for word in table.word), strict=True)
        arrived.put(lanes=[gray_decode(Cat(~entry[-1] for entry in lane)) for lane in entries])
        decoded = arrived.then("decoded", 0 if config.compact else 1)
        picked = decoded.then("picked", select_latency(config.lanes))
        picked.put(picked=tree_select(decoded, decoded.lanes, self.lane))
        if (count := edge_lanes(config)) in (1, config.lanes):
            picked.put(scored=picked.picked if count == 1 else Cat(picked.lanes))
        else:
            parts = [Cat(decoded.lanes[first : first + count]) for first in range(0, config.lanes, count)]
            parted = decoded.then("parted", select_latency(len(parts)))
            parted.put(part=tree_select(decoded, parts, self.lane[count.bit_length() - 1 :]))
            picked.put(scored=parted.until(picked).part)
        return picked if config.groups > 1 else picked.put(leader=tree_select(decoded, decoded.lanes, self.leader_lane))

    def _keep_leader(self, m: Module, picked: Stage, start: Value) -> None:
        m.submodules.leader = leader = FrameMemory(depth=self._config.pixels, shape=self._config.planes)
        m.d.comb += leader.i.valid.eq(picked.inside & (self.scan == Scan.KEEP)), leader.i.payload.eq(picked.picked)
        m.d.comb += leader.play.eq(start), leader.o.ready.eq(picked.inside), self.pixel.leader.eq(leader.o.payload)

    def _wait_for_the_tail(self, m: Module, scanning: Value, flushing: Value) -> None:
        """Cycles spent waiting for the probe do not count, so that stalls never change the stopwatch's figure."""
        flush = _flush_cycles(self._config)
        left = Signal(range(flush + 1), init=flush)
        with m.If(flushing):
            m.d.sync += left.eq(flush)
        with m.Elif((left != 0) & (self.i.valid | ~self.i.ready)):
            m.d.sync += left.eq(left - 1)
        tail = Signal(_TAKING_TAIL)
        m.d.sync += tail.eq(Cat(self.i.ready, tail))
        m.d.comb += self.busy.eq(
            self.start | delayed_flag(m, self.start | scanning | self.i.ready | tail.any() | left.any())
        )
