"""A trial of `counsel eval`: a fresh copy, the turn of `files`, and grading in another copy."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import work
from agents import Agent
from figures import Figures, duration, memory
from plan import Plan
from sandbox import Sandbox, sandbox
from tables import by_case
from validity import expect


def tables(plan: Plan) -> Iterator[str]:
    cases = {}
    for files, trials in [(20, 1)] if plan.smoke else [(5000, 10), (50, 10), (50, 500)]:
        name = f"{trials} among {files:,} files"
        # A run is already the mean of its trials.
        cases[name] = plan.in_turns(name, plan.counsels, partial(measure, files, trials), runs=1)
    yield by_case(plan, "Trials", cases)


def mine(place: Sandbox, data: Path) -> None:
    """Makes a task of a change that the model's work repeats, and whose test takes next to no time."""
    (place.project / "changed.txt").write_text("Changed.\n")
    (place.project / "test_change.sh").write_text("test -s changed.txt\n")
    place.execute("git", "add", ".")
    place.execute("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-m", work.PROMPT)
    place.run("eval", "mine", "--test", "sh {tests}", "--data", data)


def measure(files: int, trials: int, agent: Agent) -> Figures:
    with sandbox(agent, files) as place:
        data = place.root / "evaluation"
        mine(place, data)
        place.model.script = partial(work.reply, files)
        one_at_a_time = ("eval", "run", "--data", data, "--max-cost", "100", "-j", "1")
        finished, peak = place.run_for_peak(*one_at_a_time, "--repeat", str(trials))
        states = [json.loads(record.read_text())["state"] for record in data.glob("results/*/*/*/trial.json")]
    expect("solved trials", states.count("solved"), trials)
    return {"Time for each": duration(finished.seconds / trials), "Peak memory": memory(peak)}
