"""The non-interactive command, beside other agents."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from statistics import median

from agents import Agent
from figures import Amount, Figures, duration, memory
from plan import Plan, merged
from sandbox import sandbox
from tables import by_agent
from turn import Turn, printed, take_turn
from validity import expect

LAST_STEPS = 10


def tables(plan: Plan) -> Iterator[str]:
    steps, many_steps, deltas = (2, 3, 100) if plan.smoke else (100, 1000, 50_000)
    results = merged(
        plan.in_turns("One prompt", plan.agents, one_prompt),
        plan.in_turns(f"{steps} steps", plan.agents, partial(session, steps)),
        plan.in_turns(f"{many_steps:,} steps", plan.agents, partial(long_session, many_steps), plan.long_runs),
        plan.in_turns(f"{deltas:,} deltas", plan.agents, partial(long_answer, deltas)),
    )
    yield by_agent(plan, results)


def second_turn(agent: Agent, *, steps: int = 0, deltas: int = 2) -> Turn:
    """The first turn in a home pays for setting it up."""
    with sandbox(agent) as place:
        take_turn(place)
        return take_turn(place, steps=steps, deltas=deltas)


def step_time(turn: Turn) -> Figures:
    gaps = [later.arrived - earlier.answered for earlier, later in pairwise(turn.requests)]
    return {f"Time between steps, at step {len(gaps):,}": duration(median(gaps[-LAST_STEPS:]))}


def one_prompt(agent: Agent) -> Figures:
    turn = second_turn(agent)
    return {
        "Start to first request": duration(turn.seconds_to_request),
        "Peak memory, one prompt": memory(turn.peak_bytes),
        "Size of the first request": Amount(len(turn.requests[0].body) / 1e3, "KB"),
    }


def session(steps: int, agent: Agent) -> Figures:
    with sandbox(agent) as place:
        take_turn(place)
        turn = take_turn(place, steps=steps)
        resumed = take_turn(place, resume=True)
    kept = sum(printed(step + 1) in resumed.requests[0].body for step in range(steps))
    expect("outputs in the resumed request", kept, steps)
    return {
        **step_time(turn),
        f"Peak memory, {steps} steps": memory(turn.peak_bytes),
        f"First request on resuming {steps} steps": duration(resumed.seconds_to_request),
    }


def long_session(steps: int, agent: Agent) -> Figures:
    return step_time(second_turn(agent, steps=steps))


def long_answer(deltas: int, agent: Agent) -> Figures:
    turn = second_turn(agent, deltas=deltas)
    return {f"An answer of {deltas:,} deltas, to exit": duration(turn.ended - turn.requests[0].answered)}
