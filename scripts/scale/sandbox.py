"""counsel in a scratch home and project, with an empty environment and a made-up key."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from model import Model


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def post(self, path: str, body: object) -> Any:
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            if response.status != 200:
                raise RuntimeError(f"{path}: {response.status} {response.read()!r}")
            return json.load(response)

    def turn(self, prompt: str) -> str:
        """Prompts a new session, and returns the answer."""
        session = self.post("/session", {})["id"]
        reply = self.post(f"/session/{session}/message", {"parts": [{"type": "text", "text": prompt}]})
        return "".join(part["text"] for part in reply["parts"] if part["type"] == "text")

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Sandbox:
    def __init__(self, binary: Path, root: Path, model: Model) -> None:
        self.binary, self.root, self.model = binary, root, model
        self.project = root / "project"
        config = {
            "model": "anthropic/claude-sonnet-4-6",
            "permission": {"bash": "allow"},
            "provider": {"anthropic": {"options": {"baseURL": model.url, "apiKey": "made-up"}}},
        }
        self.environment = {
            "HOME": str(root / "home"),
            "PATH": os.environ["PATH"],
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        }
        (root / "home").mkdir()
        self.project.mkdir()
        self.execute("git", "init", "-q")

    def execute(self, *command: str | Path) -> None:
        null = subprocess.DEVNULL
        subprocess.run(
            command, cwd=self.project, env=self.environment, stdin=null, stdout=null, stderr=null, check=True
        )

    def wall_ms(self, *arguments: str) -> float:
        started = time.perf_counter()
        self.execute(self.binary, *arguments)
        return (time.perf_counter() - started) * 1e3

    def first_request_ms(self, *arguments: str) -> float:
        self.model.arrivals.clear()
        started = time.perf_counter()
        self.execute(self.binary, *arguments)
        return (self.model.arrivals[0] - started) * 1e3

    def peak_mb(self, *arguments: str) -> float:
        """Of the largest process: counsel, or one that it started."""
        report = self.root / "peak"
        self.execute("time", "--format=%M", f"--output={report}", self.binary, *arguments)
        return int(report.read_text()) * 1024 / 1e6

    @contextlib.contextmanager
    def serve(self) -> Iterator[Server]:
        command = [str(self.binary), "serve", "--no-auth", "--port", "0"]
        with subprocess.Popen(
            command, cwd=self.project, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            try:
                assert process.stdout
                yield Server(process.pid, int(process.stdout.readline().rpartition(b":")[2]))
            finally:
                process.terminate()


@contextlib.contextmanager
def sandbox(binary: Path, model: Model) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as root:
        yield Sandbox(binary, Path(root), model)
