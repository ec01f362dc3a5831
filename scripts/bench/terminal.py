"""An agent's interface in a pseudo-terminal."""

import contextlib
import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Iterator

import processes
from sandbox import Sandbox
from validity import Invalid

ROWS, COLUMNS = 40, 120
LIMIT_SECONDS = 60
# A program that asks waits for the answer, so silence would count against it.
ANSWERS = {
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[c": b"\x1b[?62;22c",
    b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
}
QUERY = re.compile(b"|".join(map(re.escape, ANSWERS)))
# A control sequence, a control string, or any other escape. The first two may still lack their end.
ESCAPE = re.compile(rb"\x1b(\[[ -?]*[@-~]?|[\]P_][^\x07\x1b]*|[ -/]*[0-~])")


class Terminal:
    def __init__(self, descriptor: int, started: float) -> None:
        self.descriptor, self.started = descriptor, started
        self.received = b""
        self.answered_to = 0
        self.typed_at = 0

    def text(self) -> str:
        """What was drawn since the last key."""
        return ESCAPE.sub(b"", self.received[self.typed_at :]).decode(errors="replace")

    def receive(self, deadline: float) -> float | None:
        """Takes the next output and answers its queries. Returns when it came, unless the deadline was first."""
        left = deadline - time.perf_counter()
        if left <= 0 or not select.select([self.descriptor], [], [], left)[0]:
            return None
        try:
            self.received += os.read(self.descriptor, 1 << 16)
        except OSError:
            raise Invalid(f"the interface ended with: {self.text()[-1000:]!r}") from None
        arrived = time.perf_counter()
        for query in QUERY.finditer(self.received, self.answered_to):
            os.write(self.descriptor, ANSWERS[query[0]])
            self.answered_to = query.end()
        return arrived

    def wait(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while self.receive(deadline):
            pass

    def drawn(self, text: str) -> float:
        """When `text` appears."""
        deadline = time.perf_counter() + LIMIT_SECONDS
        while arrived := self.receive(deadline):
            if text in self.text():
                return arrived
        raise Invalid(f"the interface did not show {text!r}, but: {self.text()[-1000:]!r}")

    def echo_seconds(self, key: str) -> float:
        self.typed_at = len(self.received)
        typed = time.perf_counter()
        os.write(self.descriptor, key.encode())
        return self.drawn(key) - typed


@contextlib.contextmanager
def terminal(place: Sandbox) -> Iterator[Terminal]:
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
    environment = place.environment | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
    # `setsid` makes the terminal the agent's own. Doing that from Python would need a fork, which takes longer.
    command = ["setsid", "--ctty", str(place.agent.binary)]
    with open(ours, "rb", buffering=0):
        with open(theirs, "rb", buffering=0):
            started = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=place.project, env=environment, stdin=theirs, stdout=theirs, stderr=theirs
            )
        try:
            yield Terminal(ours, started)
        finally:
            process.kill()
            process.wait()
            processes.clear()
