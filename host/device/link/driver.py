"""A core on a board, as a device: batches, flow control and retries."""

import contextlib
import secrets
from collections import deque
from collections.abc import Sequence

from ...hw.link.protocol import BREAK_ZEROS, VERSION, LinkOp
from ...hw.shell.ports import Reply, Request
from ...model.errors import GraymemError
from ...model.progress import activity
from .frames import Identity, LinkFault, identity_of, open_reply, reply_of, request_frame
from .inbox import Inbox
from .port import Port

ATTEMPTS = 4
_IN_FLIGHT = 100  # fewer than the 256 sequence numbers, so that an old reply cannot pass for a new one
_SLACK = 16  # of the board's queue: the end of the frame being worked on, and then some


class ContentsLost(GraymemError):
    """The board was reset, or another host loaded it."""


class LinkDevice:
    """Every request names the fingerprint that the board should hold, and the board refuses it otherwise."""

    def __init__(self, port: Port, name: str = "the board") -> None:
        self._port, self._name = port, name
        self._sequence = secrets.randbelow(256)
        self._inbox = Inbox(port)
        self.fingerprint = 0
        self.identity = self._synchronise()
        if self.identity.version != VERSION:
            raise GraymemError(
                f"{name} speaks protocol {self.identity.version} and this graymem speaks {VERSION}; "
                "build and program it again"
            )
        self.fingerprint = self.identity.fingerprint

    def set_fingerprint(self, fingerprint: int) -> None:
        self._run([Request(LinkOp.SET_FINGERPRINT, fingerprint)], becomes=fingerprint)
        self.fingerprint = fingerprint

    def run(self, requests: Sequence[Request]) -> list[Reply]:
        """After a fault, everything from the first unanswered request on is sent again. Each is safe to repeat."""
        return self._run(requests)

    def close(self) -> None:
        self._port.close()

    def _run(self, requests: Sequence[Request], becomes: int | None = None) -> list[Reply]:
        replies: list[Reply] = []
        failures, furthest, in_flight = 0, 0, _IN_FLIGHT
        while True:
            try:
                self._exchange(requests[len(replies) :], replies, in_flight)
                return replies
            except KeyboardInterrupt:
                self._port.write(bytes(2 * BREAK_ZEROS))  # do not leave the board learning
                raise
            except LinkFault as fault:
                failures = 1 if len(replies) > furthest else failures + 1
                furthest = max(furthest, len(replies))
                in_flight = max(1, in_flight // 4)  # in case it was the bridge's buffer that overflowed
                if failures == ATTEMPTS:
                    raise GraymemError(
                        f"{self._name}: {fault}, {ATTEMPTS} times in a row; check the cable, "
                        "or program the board with a lower --baud"
                    ) from fault
            while replies and requests[len(replies)].follows:
                replies.pop()
            identity = self._synchronise()
            if identity.description != self.identity.description:
                raise GraymemError(f"{self._name} was programmed anew while in use")
            if identity.fingerprint == becomes:
                return replies
            if identity.fingerprint != self.fingerprint:
                self.fingerprint = identity.fingerprint
                raise ContentsLost(f"{self._name} keeps losing its contents; check its power")

    def _exchange(self, requests: Sequence[Request], replies: list[Reply], in_flight: int) -> None:
        """The board takes in the oldest unanswered frame as fast as it comes, and queues what follows."""
        waiting: deque[tuple[Request, int, int]] = deque()
        unsent, upcoming = bytearray(), deque(requests)
        framed = sent = 0
        with activity(f"talking to {self._name}", "bytes") as advance:
            while waiting or upcoming:
                window = self.identity.receive_bytes - _SLACK
                while upcoming and len(waiting) < in_flight and (not waiting or framed < waiting[0][2] + window):
                    frame = self._frame(upcoming[0])
                    unsent += frame
                    framed += len(frame)
                    waiting.append((upcoming.popleft(), self._sequence, framed))
                request, sequence, end = waiting.popleft()
                allowed = min(framed, end + window) - sent
                self._port.write(bytes(unsent[:allowed]))
                del unsent[:allowed]
                sent += allowed
                longest = 2 * (request.reply_items * request.reply_bits // 8 + 256)
                body = open_reply(self._inbox.reply(longest), sequence)
                replies.append(reply_of(body, request, self._result_bytes))
                advance(allowed)

    def _frame(self, request: Request) -> bytes:
        self._sequence = (self._sequence + 1) % 256
        return request_frame(request, self._sequence, self.fingerprint)

    def _synchronise(self) -> Identity:
        """Send a break, which aborts and empties everything, and then ask who is there."""
        for _ in range(ATTEMPTS):
            self._inbox.clear()
            self._port.write(bytes(2 * BREAK_ZEROS) + self._frame(Request(LinkOp.IDENTIFY)))
            with contextlib.suppress(LinkFault):
                for frame in self._inbox.after_break():  # replies from before the break come first
                    with contextlib.suppress(LinkFault):
                        identity, self._result_bytes = identity_of(open_reply(frame, self._sequence))
                        return identity
        raise GraymemError(
            f"no graymem bitstream answers on {self._name}; load one with 'graymem program', and check that this "
            "is the board's UART (the second port of an FT2232) and that --baud is the one built"
        )
