"""The interface in a pseudo-terminal, beside other agents."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import processes
from agents import Agent
from figures import Figures, duration, memory
from plan import Plan
from sandbox import sandbox
from tables import by_agent
from terminal import terminal
from turn import take_turn

# Each is typed once and is rare on a screen, so a redraw is not taken for its echo.
KEYS = "QZXJVYKWU"
# Faster keys could be taken for a paste.
KEY_PAUSE_SECONDS = 0.15


def tables(plan: Plan) -> Iterator[str]:
    yield by_agent(plan, plan.in_turns("Interface", plan.agents, partial(measure, 1 if plan.smoke else 5)))


def measure(idle_seconds: int, agent: Agent) -> Figures:
    with sandbox(agent) as place:
        take_turn(place)
        with terminal(place) as screen:
            ready = screen.drawn(agent.program.prompt)
            screen.wait(idle_seconds)
            cpu_before = processes.cpu_seconds()
            screen.wait(idle_seconds)
            idle_cpu, idle_bytes = processes.cpu_seconds() - cpu_before, processes.resident_bytes()
            echoes = []
            for key in KEYS:
                echoes.append(screen.echo_seconds(key))
                screen.wait(KEY_PAUSE_SECONDS)
    return {
        "Start to a drawn prompt": duration(ready - screen.started),
        "Idle memory": memory(idle_bytes),
        f"CPU time in {idle_seconds} idle seconds, in ticks of 10 ms": duration(idle_cpu),
        "A key to its echo": duration(median(echoes)),
    }
