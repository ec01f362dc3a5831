"""One agent with a scratch home, a git project and a model of its own, in an otherwise empty environment."""

import contextlib
import os
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import processes
from agents import COUNSEL, Agent
from model import Model
from validity import Invalid

LIMIT_SECONDS = 1800


@dataclass(frozen=True)
class Finished:
    started: float
    ended: float
    output: str

    @property
    def seconds(self) -> float:
        return self.ended - self.started


class Sandbox:
    def __init__(self, agent: Agent, root: Path, model: Model) -> None:
        self.agent, self.root, self.model = agent, root, model
        self.home, self.project = root / "home", root / "project"
        settings = agent.program.settings(model.url, self.project)
        self.environment = {"HOME": str(self.home), "PATH": os.environ["PATH"], **settings.environment}
        self.project.mkdir()
        for name, text in settings.files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)

    def execute(self, *command: str | Path, source: Path = Path(os.devnull)) -> Finished:
        """Runs a command in the project. It must exit with 0."""
        output, errors = self.root / "output", self.root / "errors"
        with source.open() as stdin, output.open("w") as stdout, errors.open("w") as stderr:
            with processes.limit(LIMIT_SECONDS):
                started = time.perf_counter()
                status = subprocess.call(
                    command, cwd=self.project, env=self.environment, stdin=stdin, stdout=stdout, stderr=stderr
                )
                ended = time.perf_counter()
        # counsel packs its snapshots in the background. That must neither be cut short nor slow the next run.
        processes.clear(LIMIT_SECONDS if self.agent.program is COUNSEL else 1)
        if status != 0:
            said = errors.read_text(errors="replace") or output.read_text(errors="replace")
            raise Invalid(f"{' '.join(map(str, command))} exited with {status}: {said[-1000:].strip()}")
        return Finished(started, ended, output.read_text(errors="replace"))

    def run(self, *arguments: str | Path) -> Finished:
        return self.execute(self.agent.binary, *arguments)

    def run_for_peak(self, *arguments: str | Path) -> tuple[Finished, int]:
        """Also gives the most bytes that one process held: the agent, or one that it started."""
        report = self.root / "peak"
        finished = self.execute("time", "--format=%M", f"--output={report}", self.agent.binary, *arguments)
        return finished, int(report.read_text()) * 1024

    def commit_files(self, count: int) -> None:
        """Makes the project a packed repository with one commit. Only the last file has the word "needle"."""
        history = self.root / "history"
        with history.open("w") as stream:
            stream.write("commit refs/heads/main\ncommitter Test <test@example.invalid> 1700000000 +0000\n")
            stream.write("data 5\nStart\n")
            for number in range(count):
                text = f"Line of file {number}.\n" * 50 + ("needle\n" if number == count - 1 else "")
                stream.write(f"M 644 inline {file_name(number)}\ndata {len(text)}\n{text}\n")
        self.execute("git", "init", "--quiet", "--initial-branch=main")
        self.execute("git", "fast-import", "--quiet", source=history)
        self.execute("git", "reset", "--quiet", "--hard")
        history.unlink()


def file_name(number: int) -> str:
    return f"folder_{number // 100}/file_{number % 100}.txt"


@contextlib.contextmanager
def sandbox(agent: Agent, files: int = 50, tls: ssl.SSLContext | None = None) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="counsel-bench-") as root, contextlib.closing(Model(tls)) as model:
        try:
            place = Sandbox(agent, Path(root).resolve(), model)
            place.commit_files(files)
            yield place
        finally:
            processes.clear()
