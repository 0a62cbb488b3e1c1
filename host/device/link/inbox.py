"""Frames from a port, and how long they are worth waiting for."""

from collections import deque
from collections.abc import Iterator
from time import monotonic

from ...hw.link.protocol import HEARTBEAT
from .frames import LinkFault
from .port import SILENCE_SECONDS, Port

# Far slower than any real line, for the sake of a simulated board behind a pseudo-terminal.
_BYTE_SECONDS = 0.02
_STALE_BYTES = 1 << 16  # more than can be on its way from before a break
_IDENTITY_BYTES = 150


class Inbox:
    """Noise is not progress. A wait lasts `SILENCE_SECONDS`, and longer only by the time that the frame awaited
    needs on the line, or for as long as heartbeats say that the board is at work.
    """

    def __init__(self, port: Port) -> None:
        self._port, self._unfinished = port, b""
        self._frames: deque[bytes] = deque()
        self._seconds = getattr(port, "seconds", monotonic)  # a simulated board keeps its own time

    def clear(self) -> None:
        self._frames.clear()
        self._unfinished = b""

    def reply(self, longest: int) -> bytes:
        """The next frame that is no heartbeat."""
        while (frame := next(self._wait(longest, 2 * longest))) == HEARTBEAT:
            pass
        return frame

    def after_break(self) -> Iterator[bytes]:
        """Every frame, until an identity is overdue. No board is at work after a break, so heartbeats buy no time."""
        return self._wait(_IDENTITY_BYTES, _STALE_BYTES)

    def _wait(self, expected: int, most: int) -> Iterator[bytes]:
        start, received, content = self._seconds(), 0, 0
        while True:
            while self._frames:
                yield self._frames.popleft()
            allowed = SILENCE_SECONDS + min(content, expected) * _BYTE_SECONDS
            if received > most or self._seconds() - start > allowed:
                raise LinkFault("what came was no reply")
            if not (more := self._port.read()):
                raise LinkFault("there was no reply")
            received, content = received + len(more), content + len(more) - more.count(0)
            *finished, self._unfinished = (self._unfinished + more).split(b"\0")
            self._frames += filter(None, finished)
