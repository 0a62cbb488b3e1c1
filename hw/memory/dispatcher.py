"""Takes commands, keeps the settings, and ends each command with its result."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...model.config import ITERATION_LIMIT, STEP_LIMIT, MemoryConfig, Status
from ..lib.pipeline import delayed, delayed_flag
from ..shell.command_states import report_status, take_command
from ..shell.ports import COMMAND
from .commands import TABLE_PART, Op, pieces
from .interfaces import Preload, settings_layout

JOBS = (Op.RECALL, Op.STORE, Op.LEARN, Op.READ_WEIGHTS, Op.WRITE_WEIGHTS, Op.READ_STATE)


def _below(m: Module, value: Value, limit: int) -> Value:
    """`value < limit`, a cycle later, with a carry chain no longer than the limit needs."""
    bits = (limit - 1).bit_length()
    return delayed(m, (value[bits:] == 0) & (value[:bits] <= limit - 1))


class Dispatcher(wiring.Component):
    """`run` has a bit for each of `JOBS`. The workers report `done` and `outcome`, and `clear` resets them.

    A finished job is not cleared until its result has been taken. `drained` says that `o` is empty.
    """

    def __init__(self, config: MemoryConfig, preload: Preload | None = None) -> None:
        self._config, self._preload = config, preload
        super().__init__(
            {
                "command": In(stream.Signature(COMMAND)),
                "abort": In(1),
                "status": Out(stream.Signature(3)),
                "settings": Out(settings_layout(config)),
                "part": Out(TABLE_PART),
                "threshold": Out(min(32, config.overlap_bits + config.planes.bit_length())),
                "run": Out(len(JOBS)),
                "clear": Out(1, init=1),
                "done": In(1),
                "outcome": In(3),
                "drained": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        command = Signal(COMMAND, reset_less=True)
        checking, learnt = Signal(), Signal()
        allowed = self._allowed(m, command)
        obey = allowed & delayed_flag(m, checking)
        # The table is part rewritten. Neither an abort nor a reset lowers this before the images are withdrawn.
        torn = Signal(reset_less=True)
        with m.If(self.command.ready):
            m.d.sync += torn.eq(0)
        with m.If(obey & delayed(m, command.op.matches(int(Op.LEARN), int(Op.WRITE_WEIGHTS)))):
            m.d.sync += torn.eq(1)
        self._keep_settings(m, command, obey, delayed_flag(m, learnt), torn & self.command.ready)
        is_job = delayed(m, command.op < len(JOBS))
        done, abort = delayed(m, self.done), delayed(m, self.abort)
        succeeded = delayed(m, self.run[Op.LEARN] & (self.outcome == Status.OK))

        with m.FSM() as fsm:
            take_command(m, self.command, command, while_idle=[self.clear.eq(1)])
            with m.State("obey"):
                m.d.sync += self.status.payload.eq(Mux(allowed, Status.OK, Status.REFUSED))
                m.next = "drain"
                with m.If(allowed & is_job):
                    m.d.sync += self.run.eq(1 << command.op[:3]), self.clear.eq(0)
                    m.next = "run"
            with m.State("run"):
                with m.If(done):
                    m.d.comb += learnt.eq(succeeded)
                    m.d.sync += self.status.payload.eq(self.outcome), self.run.eq(0), torn.eq(0)
                    m.next = "drain"
                with m.Elif(abort):
                    m.d.sync += self.status.payload.eq(Status.ABORTED), self.run.eq(0), self.clear.eq(1)
                    m.next = "stop"
            with m.State("stop"):
                m.next = "drain"
            report_status(m, self.status, self.drained)
        m.d.comb += checking.eq(fsm.ongoing("check")), self.part.eq(command.argument)
        return m

    def _allowed(self, m: Module, command: Any) -> Value:
        """Whether the command can be obeyed, two cycles after it arrives."""
        config, argument = self._config, command.argument
        low_bits = len(self.settings.argument)
        low = argument[:low_bits]
        narrow, short, positive = (delayed(m, x) for x in (argument[low_bits:] == 0, argument[16:] == 0, argument != 0))
        is_count = narrow & positive & delayed(m, low <= config.capacity)
        is_plane = narrow & delayed(m, low < config.planes)
        rules = {
            Op.RECALL: delayed(m, self.settings.images != 0),
            Op.STORE: narrow & delayed(m, low < config.capacity),
            Op.SET_MARGIN: positive,
            Op.SET_ITERATION_LIMIT: short & positive,
            Op.SET_STEP_LIMIT: short,
            Op.SET_THRESHOLD: 1,
            Op.READ_WEIGHTS: _below(m, self.part.plane, config.planes) & _below(m, self.part.piece, pieces(config)),
            **dict.fromkeys((Op.LEARN, Op.USE, Op.VOUCH), is_count),
            **dict.fromkeys((Op.WRITE_WEIGHTS, Op.READ_STATE), is_plane),
        }
        allowed = Signal()
        m.d.sync += allowed.eq(0)
        with m.Switch(command.op):
            for op, rule in rules.items():
                with m.Case(op):
                    m.d.sync += allowed.eq(rule)
        return allowed

    def _keep_settings(self, m: Module, command: Any, obey: Value, learnt: Value, spoilt: Value) -> None:
        config, preload, argument = self._config, self._preload, command.argument
        most_margin = (1 << config.margin_bits) - 1
        # Reset does not bring preloaded contents back, so it must not bring back the claim to them either.
        lasting = preload is not None
        images = Signal.like(
            self.settings.images, init=preload.weights.patterns.shape[1] if preload else 0, reset_less=lasting
        )
        proven = Signal(init=bool(preload and preload.weights.proven), reset_less=lasting)
        first_margin = preload.margin if preload else config.default_margin(config.capacity)
        margin = Signal(config.margin_bits, init=min(first_margin, most_margin))
        iteration_limit, step_limit = Signal(16, init=ITERATION_LIMIT), Signal(16, init=STEP_LIMIT)

        def saturated(bits: int) -> Value:
            return Mux(delayed(m, argument[bits:].any()), (1 << bits) - 1, argument[:bits])

        effects = {
            Op.STORE: [images.eq(0), proven.eq(0)],
            Op.LEARN: [images.eq(argument), proven.eq(0)],
            Op.USE: [images.eq(argument), proven.eq(0)],
            Op.VOUCH: [images.eq(argument), proven.eq(1)],
            Op.WRITE_WEIGHTS: [proven.eq(0)],
            Op.SET_MARGIN: [margin.eq(saturated(len(margin)))],
            Op.SET_ITERATION_LIMIT: [iteration_limit.eq(argument)],
            Op.SET_STEP_LIMIT: [step_limit.eq(argument)],
            Op.SET_THRESHOLD: [self.threshold.eq(saturated(len(self.threshold)))],
        }
        for op, effect in effects.items():
            with m.If(obey & delayed(m, command.op == op)):
                m.d.sync += effect
        with m.If(learnt):
            m.d.sync += proven.eq(1)
        with m.If(spoilt):
            m.d.sync += images.eq(0)
        m.d.comb += [
            self.settings.argument.eq(argument),
            self.settings.images.eq(images),
            self.settings.proven.eq(proven),
            self.settings.margin.eq(margin),
            self.settings.iteration_limit.eq(iteration_limit),
            self.settings.step_limit.eq(step_limit),
        ]
