"""Lets the tests run Harbor with no container engine. The task's image is stood in for by this machine's programs."""

import asyncio
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import override

from harbor.environments.base import BaseEnvironment, ExecResult


class Bubblewrap(BaseEnvironment):
    folder: tempfile.TemporaryDirectory[str]

    @staticmethod
    @override
    def type() -> str:
        return "bubblewrap"

    def outside(self, path: str) -> Path:
        return Path(self.folder.name + path)

    @override
    def _validate_definition(self) -> None:
        """Any task will do."""

    @override
    async def start(self, force_build: bool) -> None:
        """Follows the Dockerfile's COPY and RUN lines, which is all that a mined one needs."""
        self.folder = tempfile.TemporaryDirectory()
        for path in ("/tmp", "/home", "/logs/agent", "/logs/verifier", "/logs/artifacts"):
            self.outside(path).mkdir(parents=True)
        for line in (self.environment_dir / "Dockerfile").read_text().splitlines():
            verb, _, rest = line.partition(" ")
            if verb == "COPY":
                source, target = rest.split()
                copy(self.environment_dir / source, self.outside(target))
            elif verb == "RUN" and (built := await self.exec(rest)).return_code:
                raise RuntimeError(f"{line}: {built.stderr}")

    @override
    async def stop(self, delete: bool) -> None:
        self.folder.cleanup()

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        copy(Path(source_path), self.outside(target_path))

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        copy(Path(source_dir), self.outside(target_dir))

    @override
    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        copy(self.outside(source_path), Path(target_path))

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        copy(self.outside(source_dir), Path(target_dir))

    @override
    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        """As in a container, a command runs on when its caller gives up, and later commands can signal it."""
        words = ["bwrap", "--die-with-parent", "--bind", self.folder.name, "/", "--chdir", cwd or "/app"]
        for system in ("/bin", "/etc", "/lib", "/lib64", "/usr", "/dev", "/proc"):
            if Path(system).exists():
                words += ["--dev-bind" if system == "/dev" else "--ro-bind", system, system]
        variables = {"HOME": "/home", "PATH": "/usr/local/bin:/usr/bin:/bin", **(self._merge_env(env) or {})}
        done = await asyncio.to_thread(
            subprocess.run,
            [*words, "bash", "-c", command],
            env=variables,
            input="",
            capture_output=True,
            text=True,
            timeout=timeout_sec,
        )
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy2(source, target)
