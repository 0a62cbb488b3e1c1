"""Takes commands, counts their frames, and ends each with its result."""

from collections.abc import Iterable
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.config import Status
from ...model.recognizer.config import RecognizerConfig
from ..lib.pipeline import delayed
from ..shell.command_states import report_status, take_command
from ..shell.ports import COMMAND
from .commands import BATCH_BITS, GIVES_CODES, STORES, TAKES_CODES, Op


class Control(wiring.Component):
    """`taking` is high until the command's last input is `taken`, and it ends when the last is `done` too.

    `clear` resets the datapath between commands. `drained` says that the core's output is empty.
    """

    def __init__(self, config: RecognizerConfig) -> None:
        self._config = config
        super().__init__(
            {
                "command": In(stream.Signature(COMMAND)),
                "status": Out(stream.Signature(3)),
                "count": In(range(config.capacity + 1)),
                "clear": Out(1, init=1),
                **dict.fromkeys(("abort", "taken", "done", "drained"), In(1)),
                **dict.fromkeys(("takes_codes", "gives_codes", "stores", "taking", "empty", "regrow"), Out(1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        command, status = Signal(COMMAND, reset_less=True), self.status.payload
        allowed, keeps = self._decode(m, command)
        differs = self.count != command.argument[: len(self.count)]
        to_take, to_do = Signal(BATCH_BITS, reset_less=True), Signal(BATCH_BITS, reset_less=True)
        for left, event in ((to_take, self.taken), (to_do, self.done)):
            with m.If(self.clear | event):
                m.d.sync += left.eq(Mux(self.clear, command.argument, left - 1))
        with m.If(self.taken & (to_take == 1)):
            m.d.sync += self.taking.eq(0)
        shrinks, finished = keeps & delayed(m, differs), self.done & delayed(m, to_do == 1)

        with m.FSM():
            take_command(m, self.command, command)
            with m.State("obey"):
                m.d.sync += status.eq(Mux(allowed | keeps, Status.OK, Status.REFUSED))
                m.d.comb += self.empty.eq(shrinks)
                m.next = "drain"
                with m.If(keeps):
                    m.next = "recount"
                with m.If(allowed):
                    m.d.sync += self.clear.eq(0), self.taking.eq(1)
                    m.next = "run"
            with m.State("recount"):  # counting up from nothing finds the place without a division
                m.d.sync += self.regrow.eq(differs & ~self.regrow)
                with m.If(~differs):
                    m.next = "drain"
            with m.State("run"):
                with m.If(finished | self.abort):
                    m.d.sync += self.clear.eq(1), self.taking.eq(0)
                    m.d.sync += status.eq(Mux(finished, Status.OK, Status.ABORTED))
                    m.next = "drain"
            report_status(m, self.status, self.drained)
        return m

    def _decode(self, m: Module, command: Any) -> tuple[Value, Value]:
        """Whether the command is a job that can be done, or a sound KEEP, two cycles after it arrives."""

        def among(ops: Iterable[Op]) -> Value:
            return delayed(m, command.op.matches(*map(int, ops)))

        batch = command.argument[:BATCH_BITS]
        m.d.comb += [
            self.takes_codes.eq(among(TAKES_CODES)),
            self.gives_codes.eq(among(GIVES_CODES)),
            self.stores.eq(among(STORES)),
        ]
        short = delayed(m, command.argument[BATCH_BITS:] == 0)
        is_job = among(op for op in Op if op != Op.KEEP) & short & delayed(m, batch != 0)
        has_room = delayed(m, self.count + batch) <= self._config.capacity
        return (
            delayed(m, is_job & Mux(self.stores, has_room, self.count != 0)),
            delayed(m, among([Op.KEEP]) & short & delayed(m, batch <= self.count)),
        )
