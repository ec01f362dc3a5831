"""What the command line asked for, and the taking of turns."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http.client import HTTPException
from statistics import median

from agents import Agent
from figures import Amount, Figures
from validity import Invalid

FAULTS = (Invalid, OSError, HTTPException)
Results = dict[Agent, Figures]


@dataclass(frozen=True)
class Plan:
    counsel: Agent
    baseline: Agent | None
    peers: list[Agent]
    runs: int
    long_runs: int
    size: int | None
    smoke: bool
    failures: list[str] = field(default_factory=list)

    @property
    def counsels(self) -> list[Agent]:
        return [self.counsel, self.baseline] if self.baseline else [self.counsel]

    @property
    def agents(self) -> list[Agent]:
        return self.counsels + self.peers

    def sizes(self, *usual: int, smoke: int) -> Sequence[int]:
        if self.size:
            return [self.size]
        return [smoke] if self.smoke else usual

    def fail(self, subject: str, fault: Exception) -> None:
        self.failures.append(f"{subject}: {fault}")
        print(f"FAILED {self.failures[-1]}", file=sys.stderr)

    def in_turns(
        self, subject: str, agents: list[Agent], measure: Callable[[Agent], Figures], runs: int | None = None
    ) -> Results:
        """The medians of each agent's valid runs. Another agent goes first in each round."""
        samples: dict[Agent, dict[str, list[Amount]]] = {agent: defaultdict(list) for agent in agents}
        for run in range(self.runs if runs is None else runs):
            first = run % len(agents)
            for agent in agents[first:] + agents[:first]:
                label = f"{subject}, {agent.name}, run {run + 1}"
                try:
                    figures = measure(agent)
                except FAULTS as fault:
                    self.fail(label, fault)
                    continue
                print(f"{label}: {'; '.join(map(str, figures.values()))}", file=sys.stderr)
                for name, amount in figures.items():
                    samples[agent][name].append(amount)
        return {agent: {name: middle(taken) for name, taken in samples[agent].items()} for agent in agents}


def middle(amounts: list[Amount]) -> Amount:
    return Amount(median(amount.value for amount in amounts), amounts[0].unit)


def merged(*parts: Results) -> Results:
    return {agent: {name: amount for part in parts for name, amount in part[agent].items()} for agent in parts[0]}
