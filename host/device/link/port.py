"""A serial port, with errors that say what to do."""

import contextlib
import errno
from collections.abc import Iterator
from typing import Protocol

import serial

from ...model.errors import GraymemError, check_range

SILENCE_SECONDS = 2.0


class Port(Protocol):
    def write(self, content: bytes) -> None: ...

    def read(self) -> bytes:
        """At least a byte, or none after a silence too long for a working board."""

    def close(self) -> None: ...


class SerialPort:
    def __init__(self, name: str, baud: int) -> None:
        check_range("baud", baud, 300, 12_000_000)
        self._name = name
        with self._explained():
            self._serial = serial.Serial(name, baud, timeout=SILENCE_SECONDS, write_timeout=60, exclusive=True)
        # FTDI bridges hold short replies for 16 ms unless told otherwise. Only Linux lets a program tell them.
        with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
            self._serial.set_low_latency_mode(True)

    def write(self, content: bytes) -> None:
        with self._explained():
            self._serial.write(content)

    def read(self) -> bytes:
        with self._explained():
            return self._serial.read(max(1, self._serial.in_waiting))

    def close(self) -> None:
        self._serial.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise GraymemError(_explain(self._name, error)) from error


def _explain(name: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.ENOENT:
        from serial.tools.list_ports import comports

        ports = ", ".join(port.device for port in comports() if port.vid) or "none"
        return f"there is no serial port {name}; --on takes model, sim or a port (USB ports found: {ports})"
    if code == errno.EACCES:
        return f"no permission to open {name}; on Linux, join the group that owns it (usually dialout) and log in again"
    if code in (errno.EBUSY, errno.EAGAIN):
        return f"{name} is in use by another program"
    return f"cannot use {name} as a serial port: {error}"
