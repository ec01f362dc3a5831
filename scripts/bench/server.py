"""`counsel serve`, and a client for it."""

import contextlib
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

import processes
from sandbox import LIMIT_SECONDS, Sandbox
from validity import Invalid, expect


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def request(self, method: str, path: str, body: str | None = None) -> bytes:
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            expect(f"the status of {method} {path}", response.status, 200)
            return response.read()

    def post(self, path: str, body: object) -> Any:
        return json.loads(self.request("POST", path, json.dumps(body)))

    def turn(self, prompt: str) -> str:
        """Prompts a new session, and returns the answer."""
        session = self.post("/session", {})["id"]
        reply = self.post(f"/session/{session}/message", {"parts": [{"type": "text", "text": prompt}]})
        return "".join(part["text"] for part in reply["parts"] if part["type"] == "text")

    def peak_bytes(self) -> int:
        return processes.status_bytes(self.pid, "VmHWM")


@contextlib.contextmanager
def serve(place: Sandbox) -> Iterator[Server]:
    command = [str(place.agent.binary), "serve", "--no-auth", "--port", "0"]
    errors = place.root / "errors"
    with (
        errors.open("w") as stderr,
        processes.limit(LIMIT_SECONDS),
        subprocess.Popen(
            command, cwd=place.project, env=place.environment, stdout=subprocess.PIPE, stderr=stderr
        ) as process,
    ):
        try:
            assert process.stdout
            port = process.stdout.readline().rpartition(b":")[2].strip()
            if not port.isdigit():
                raise Invalid(f"the server did not start: {errors.read_text().strip()}")
            yield Server(process.pid, int(port))
        finally:
            process.terminate()
