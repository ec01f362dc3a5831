"""A turn that greps, globs and changes a file, in projects of up to 50,000 committed files."""

import contextlib
import os
import time
from collections.abc import Iterator
from functools import partial

import work
from figures import Figures, duration, memory
from plan import Plan, Results, merged
from sandbox import Sandbox, sandbox
from tables import by_case
from turn import take_turn
from validity import expect


def tables(plan: Plan) -> Iterator[str]:
    cases = {f"{count:,}": measure(plan, count) for count in plan.sizes(500, 5000, 50_000, smoke=20)}
    yield by_case(plan, "Files in the project", cases)


def measure(plan: Plan, count: int) -> Results:
    subject, agents = f"{count:,} files", plan.counsels
    with contextlib.ExitStack() as stack:
        places = {agent: stack.enter_context(sandbox(agent, count)) for agent in agents}
        # git reads a file again while it is of the same second as the index, which in a real project is rare.
        time.sleep(1)
        for place in places.values():
            place.execute("git", "status")
        os.sync()
        first = plan.in_turns(subject, agents, lambda agent: first_turn(places[agent], count), runs=1)
        later = plan.in_turns(subject, agents, lambda agent: later_turn(places[agent], count))
        start = plan.in_turns(subject, agents, lambda agent: first_request(places[agent]))
    return merged(start, first, later)


def do_work(place: Sandbox, count: int) -> tuple[float, int]:
    place.model.script = partial(work.reply, count)
    finished, peak = place.run_for_peak("run", work.PROMPT)
    expect("the answer", finished.output.strip(), work.DONE)
    return finished.seconds, peak


def first_turn(place: Sandbox, count: int) -> Figures:
    seconds, _ = do_work(place, count)
    return {"First turn": duration(seconds)}


def later_turn(place: Sandbox, count: int) -> Figures:
    seconds, peak = do_work(place, count)
    return {"Later turn": duration(seconds), "Peak memory": memory(peak)}


def first_request(place: Sandbox) -> Figures:
    return {"First request": duration(take_turn(place).seconds_to_request)}
