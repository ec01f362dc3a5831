"""Measures `counsel eval` on one mined task, whose test and whose model take next to no time."""

import json
from pathlib import Path

from model import WORK
from sandbox import Sandbox


def mine(place: Sandbox) -> None:
    """Commits the project as it is, and then a change that the model's work repeats."""
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    place.execute(*git, "commit", "-qm", "Start")
    (place.project / "changed.txt").write_text("Changed.\n")
    (place.project / "test_change.sh").write_text("test -s changed.txt\n")
    place.execute(*git, "add", ".")
    place.execute(*git, "commit", "-qm", WORK)
    place.execute(place.binary, "eval", "mine", "--test", "sh {tests}", "--data", data(place))


def data(place: Sandbox) -> Path:
    return place.root / "evaluation"


def run(place: Sandbox, count: int) -> list[str]:
    """The arguments that bring the number of finished trials to `count`, one at a time."""
    return ["eval", "run", "--data", str(data(place)), "--max-cost", "100", "-j", "1", "--repeat", str(count)]


def solved(place: Sandbox) -> int:
    records = data(place).glob("results/*/*/*/trial.json")
    return sum(json.loads(record.read_text())["state"] == "solved" for record in records)
