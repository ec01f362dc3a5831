"""Sessions that all stream at once through one server, while one client takes every event."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse

import processes
import wire
from agents import Agent
from figures import Figures, duration, memory
from model import Reply
from plan import Plan
from sandbox import sandbox
from server import serve
from tables import by_case
from validity import expect

DELTAS = ["word "] * 2000


def tables(plan: Plan) -> Iterator[str]:
    reply = Reply(wire.messages(DELTAS), seconds=0.2 if plan.smoke else 5)
    cases = {
        f"{count}": plan.in_turns(f"{count} streams", plan.counsels, partial(measure, reply, count))
        for count in plan.sizes(50, 100, 200, smoke=2)
    }
    yield by_case(plan, "Sessions streaming through one server", cases)


def drain(events: HTTPResponse) -> None:
    with contextlib.suppress(OSError, HTTPException):
        while events.read1():
            pass


def measure(reply: Reply, count: int, agent: Agent) -> Figures:
    with sandbox(agent) as place, serve(place) as server, ThreadPoolExecutor(count) as pool:
        place.model.script = lambda _: reply
        listener = HTTPConnection("127.0.0.1", server.port)
        listener.request("GET", "/event")
        events = listener.getresponse()
        expect("the status of GET /event", events.status, 200)
        threading.Thread(target=drain, args=[events], daemon=True).start()
        started = time.perf_counter()
        answers = list(pool.map(server.turn, ["Stream slowly."] * count))
        seconds = time.perf_counter() - started
        expect("whole answers", answers.count("".join(DELTAS)), count)
        return {
            "Time": duration(seconds),
            "CPU time": duration(processes.cpu_seconds()),
            "Peak memory": memory(server.peak_bytes()),
        }
