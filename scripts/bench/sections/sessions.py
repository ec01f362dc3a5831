"""Listings and statistics over 100,000 sessions of one project, half of them with a consultation."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from functools import partial

import store
import wire
from figures import Figures, duration, memory
from model import Reply, Request
from plan import Plan, Results
from sandbox import Sandbox, sandbox
from server import serve
from tables import by_case
from turn import take_turn
from validity import expect

REAL_SESSIONS = 200
PLAIN, CONSULTING = "Fix the failing test.", "Ask for advice, and then fix the failing test."
ADVISOR = "claude-opus-4-6"
ANSWER = "The remainder was dropped, so the shares did not add up. " * 5


def tables(plan: Plan) -> Iterator[str]:
    for size in plan.sizes(100_000, smoke=24):
        real = 4 if size < REAL_SESSIONS else REAL_SESSIONS
        factor = max(1, size // real)
        yield by_case(plan, f"Among {real * factor:,} sessions", measure(plan, real, factor))


def measure(plan: Plan, real: int, factor: int) -> dict[str, Results]:
    count = real * factor
    readers: dict[str, Callable[[Sandbox], Figures]] = {
        "`session list`": partial(command, "session list", r"(?m)^ses_", count),
        "`session list -n 20`": partial(command, "session list -n 20", r"(?m)^ses_", min(20, count)),
        "`session list --format json`": partial(command, "session list --format json", r'"id": ?"ses_', count),
        "`stats`": partial(command, "stats", rf"\b({count}|{count:,}) sessions", 1),
        "`advisor stats`": partial(command, "advisor stats", rf"guidance +{count // 2} +{count // 2} ", 1),
        "`advisor log`": partial(command, "advisor log", ADVISOR, count // 2),
        "`GET /session`": partial(route, "/session", min(100, count)),
        "`GET /session`, with a `limit` that takes all": partial(route, f"/session?limit={count}", count),
        "`run --continue`, to its first request": resume,
    }
    with contextlib.ExitStack() as stack:
        places = {agent: stack.enter_context(sandbox(agent)) for agent in plan.counsels}
        for place in places.values():
            make_sessions(place, real)
            store.multiply(place.home / ".local/share/counsel/counsel.db", factor)
        os.sync()

        def in_turns(name: str) -> Results:
            return plan.in_turns(name, plan.counsels, lambda agent: readers[name](places[agent]))

        return {name: in_turns(name) for name in readers}


def reply(request: Request) -> Reply:
    is_executor = json.loads(request.body)["model"] != ADVISOR
    if is_executor and CONSULTING.encode() in request.body and b'"tool_result"' not in request.body:
        return Reply(wire.messages([wire.Call("advisor", {})]))
    return Reply(wire.messages([ANSWER]))


def make_sessions(place: Sandbox, count: int) -> None:
    """Each binary writes its own store, in its own format."""
    advised = {"agent": {"build": {"advisor": {"model": ADVISOR, "transport": "portable"}}}}
    place.environment["OPENCODE_CONFIG_CONTENT"] = json.dumps(advised)
    place.model.script = reply
    with serve(place) as server:
        for prompt in [PLAIN, CONSULTING] * (count // 2):
            expect("the answer", server.turn(prompt), ANSWER)


def command(arguments: str, pattern: str, matches: int, place: Sandbox) -> Figures:
    finished, peak = place.run_for_peak(*arguments.split())
    expect(f"matches of {pattern}", len(re.findall(pattern, finished.output)), matches)
    return {"Time": duration(finished.seconds), "Peak memory": memory(peak)}


def route(path: str, count: int, place: Sandbox) -> Figures:
    with serve(place) as server:
        # The first request opens the project.
        server.request("GET", "/session/status")
        started = time.perf_counter()
        body = server.request("GET", path)
        seconds, peak = time.perf_counter() - started, server.peak_bytes()
    expect("sessions", len(json.loads(body)), count)
    return {"Time": duration(seconds), "Peak memory": memory(peak)}


def resume(place: Sandbox) -> Figures:
    turn = take_turn(place, resume=True)
    expect("the request has the earlier answer", ANSWER.strip().encode() in turn.requests[0].body, True)
    return {"Time": duration(turn.seconds_to_request), "Peak memory": memory(turn.peak_bytes)}
