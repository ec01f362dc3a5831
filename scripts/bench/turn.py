"""One checked turn of any agent's non-interactive command: some steps, and then an answer."""

import re
from dataclasses import dataclass

import processes
from model import Reply, Request
from sandbox import Sandbox
from validity import Invalid, expect

LINES = 64


@dataclass(frozen=True)
class Turn:
    started: float
    ended: float
    # Only the first keeps its body.
    requests: list[Request]
    # Of all its processes together.
    peak_bytes: int

    @property
    def seconds_to_request(self) -> float:
        return self.requests[0].arrived - self.started


def line_format(step: int) -> str:
    return f"Step {step:04} printed its line %02g."


def printed(step: int) -> bytes:
    """The 2 KB that a step prints, as they look in JSON."""
    return "\\n".join(line_format(step) % line for line in range(1, LINES + 1)).encode()


def take_turn(place: Sandbox, *, steps: int = 0, deltas: int = 2, resume: bool = False) -> Turn:
    program = place.agent.program
    offers_shell = re.compile(rb'"name": ?"%b"' % program.shell("").tool.encode())
    words = [f"w{number} " for number in range(deltas)]
    answer = Reply(program.api(words))
    requests: list[Request] = []
    lost: list[int] = []

    def script(request: Request) -> Reply:
        if not offers_shell.search(request.body):
            return Reply(program.api(["A title"]))
        done = len(requests)
        requests.append(request)
        if done > 0:
            if printed(done) not in request.body:
                lost.append(done)
            request.body = b""
        if done in (0, steps):
            # A short run ends before the first regular sample.
            memory.append(processes.resident_bytes())
        if done >= steps:
            return answer
        return Reply(program.api([program.shell(f"seq -f '{line_format(done + 1)}' {LINES}")]))

    place.model.script = script
    with processes.sampled_memory() as memory:
        finished = place.run(*(program.resume if resume else program.start), "Do the work.")
    expect("requests", len(requests), steps + 1)
    if lost:
        raise Invalid(f"the output of step {lost[0]} did not come back")
    if "".join(words).strip() not in finished.output:
        raise Invalid("the answer was not printed whole")
    return Turn(finished.started, finished.ended, requests, max(memory))
