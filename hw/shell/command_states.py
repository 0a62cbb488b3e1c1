"""The states with which every core's control begins and ends a command. Call them inside its `m.FSM`."""

from collections.abc import Iterable
from typing import Any

from amaranth import Module, Value


def take_command(m: Module, port: Any, command: Any, while_idle: Iterable[Any] = ()) -> None:
    """Keeps the next command in `command`, allows two cycles for checking it, and goes on to the state "obey"."""
    with m.State("idle"):
        m.d.comb += port.ready.eq(1)
        m.d.sync += command.eq(port.payload), *while_idle
        with m.If(port.valid):
            m.next = "measure"
    with m.State("measure"):
        m.next = "check"
    with m.State("check"):
        m.next = "obey"


def report_status(m: Module, status: Any, drained: Value) -> None:
    """From the state "drain": the status is offered only after the command's last item has left."""
    with m.State("drain"):
        with m.If(drained):
            m.next = "report"
    with m.State("report"):
        m.d.comb += status.valid.eq(1)
        with m.If(status.ready):
            m.next = "idle"
