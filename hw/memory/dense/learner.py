"""The control of dense learning: each row in turn, to its end, in all planes at once."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ....model.config import MemoryConfig
from ...lib.pipeline import counter, delayed_flag, flags
from ..interfaces import learning_job, settings_layout, table_port
from ..iterations import IterationCounter
from .row import PassStages, Row, control_layout
from .sieve import column_layout


class DenseLearner(wiring.Component):
    """Runs LEARN. A row takes one pass over the columns for each iteration, and one more to go into the table.

    It reads each column twice, `early` and `late` in the pipeline. A column must answer its pixel a cycle later.
    """

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        ports = {
            "job": Out(learning_job()),
            "settings": In(settings_layout(config)),
            "used": In(config.capacity),
            "early_pixel": Out(range(config.pixels)),
            "early_column": In(column_layout(config)),
            "late_pixel": Out(range(config.pixels)),
            "late_column": In(column_layout(config)),
            "table": Out(table_port(config)),
        }
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, stages = self._config, PassStages(m, self._config)
        m.submodules.iterations = iterations = IterationCounter()
        control = Signal(control_layout(config))
        rows = [Row(config) for _ in range(config.planes)]
        for plane, row in enumerate(rows):
            m.submodules[f"row{plane}"] = row
            m.d.comb += row.control.eq(control), row.margin.eq(self.settings.margin), row.used.eq(self.used)
            m.d.comb += row.early.eq(self.early_column[plane]), row.late.eq(self.late_column[plane])

        passing, fetching, committing, next_row = flags("passing", "fetching", "committing", "next_row")
        counting = Signal()
        pixel, last_pixel = counter(m, "pixel", config.pixels, passing)
        own_pixel, last_row = counter(m, "own_pixel", config.pixels, next_row)
        stages.issue.flag(begin=fetching, count=counting, valid=passing, ends=passing & last_pixel)
        # Counting the pixels again is cheaper than carrying their number through the adder tree.
        read_pixel, _ = counter(m, "read_pixel", config.pixels, stages.addressed.valid)
        stages.addressed.put(pixel=read_pixel, diagonal=read_pixel == own_pixel)
        m.d.comb += [
            self.early_pixel.eq(pixel),
            self.late_pixel.eq(stages.subtracted.pixel),
            control.begin.eq(stages.read.begin),
            control.read_pixel.eq(stages.addressed.pixel),
            control.count.eq(stages.counted.count),
            control.diagonal.eq(stages.subtracted.diagonal),
            control.valid.eq(stages.added.valid),
            control.write_pixel.eq(stages.added.pixel),
            control.balance.eq(stages.balanced.ends),
            control.check.eq(stages.checked.ends),
            control.at_limit.eq(iterations.next_is_limit),
            iterations.limit.eq(self.settings.iteration_limit),
            iterations.restart.eq(fetching),
            iterations.advance.eq(Cat(row.advanced for row in rows).any()),
            self.job.iterations.eq(iterations.most),
            self.job.overflow.eq(Cat(row.overflow for row in rows).any()),
            self.job.not_converged.eq(Cat(row.not_converged for row in rows).any()),
        ]
        self._commit(m, rows, control.valid & committing, stages.added.ends)

        with m.FSM():
            with m.State("idle"):
                with m.If(self.job.run):
                    m.next = "fetch"
            with m.State("fetch"):
                m.d.comb += fetching.eq(1), self.early_pixel.eq(own_pixel)
                m.d.sync += committing.eq(0)
                m.next = "count"
            with m.State("count"):
                m.d.comb += counting.eq(1), self.early_pixel.eq(own_pixel)
                m.next = "pass"
            with m.State("pass"):
                m.d.comb += passing.eq(1)
                with m.If(last_pixel):
                    m.next = "drain"
            with m.State("drain"):
                with m.If(control.check):
                    m.next = "decide"
            with m.State("decide"):
                m.d.comb += next_row.eq(committing)
                m.d.sync += committing.eq(~Cat(row.running for row in rows).any())
                with m.If(~committing):
                    m.next = "count"
                with m.Elif(~last_row):
                    m.next = "fetch"
                with m.Else():
                    m.next = "done"
            with m.State("done"):
                m.d.comb += self.job.done.eq(1)
        return m

    def _commit(self, m: Module, rows: list[Row], valid: Value, row_ended: Value) -> None:
        """Gather the rows' weights into words, and write each word once it is full."""
        config, table = self._config, self.table
        lane = Signal(config.lanes, init=1)
        with m.If(row_ended):
            m.d.sync += lane.eq(1)
        with m.Elif(valid):
            m.d.sync += lane.eq(lane.rotate_left(1))
        write = delayed_flag(m, valid & (lane[-1] | row_ended))
        address, _ = counter(m, "address", config.words, write)
        m.d.comb += table.active.eq(self.job.run), table.write.eq(-write)
        for plane, row in enumerate(rows):
            weights = [Signal(config.weight_bits, reset_less=True, name="weight") for _ in lane]
            for selected, weight in zip(lane, weights, strict=True):
                with m.If(selected):
                    m.d.sync += weight.eq(row.weight)
            m.d.comb += table.address[plane].eq(address), table.data[plane].eq(Mux(self.job.run, Cat(weights), 0))
