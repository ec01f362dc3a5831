"""The other agents, at the versions that are compared, from npm."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from agents import CLAUDE_CODE, CODEX, OPENCODE, Agent, Program


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    title: str
    program: Program
    # Matches the native program in node_modules. A launcher would add the start of Node.js to its times.
    binary: str


PACKAGES = (
    Package("@openai/codex", "0.177.3", "Codex", CODEX, "@openai/codex-linux-*/vendor/*/bin/codex"),
    Package("@anthropic-ai/claude-code", "2.1.358", "Claude Code", CLAUDE_CODE, "@anthropic-ai/*-linux-*/claude"),
    Package("opencode-ai", "1.19.5", "OpenCode", OPENCODE, "opencode-linux-*/bin/opencode"),
)
PINS = [f"{package.name}@{package.version}" for package in PACKAGES]


def install(prefix: Path) -> None:
    if all(version(prefix, package) == package.version for package in PACKAGES):
        return
    command = ["npm", "install", "--prefix", str(prefix), "--ignore-scripts", "--no-audit", "--no-fund", *PINS]
    try:
        subprocess.run(command, stdout=sys.stderr, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"npm could not install the other agents: {error}\nGive --peers FOLDER or --without-peers.")


def version(prefix: Path, package: Package) -> str | None:
    manifest = prefix / "node_modules" / package.name / "package.json"
    return str(json.loads(manifest.read_text())["version"]) if manifest.exists() else None


def installed(prefix: Path) -> list[Agent]:
    """Each is named with the version that is there."""
    agents = []
    for package in PACKAGES:
        # Builds for musl or for older processors have longer names.
        binary = min(prefix.glob(f"node_modules/{package.binary}"), key=lambda path: len(str(path)), default=None)
        if binary is None:
            sys.exit(f"{prefix} has no {package.title}. Run: npm install --prefix {prefix} {' '.join(PINS)}")
        agents.append(Agent(f"{package.title} {version(prefix, package)}", binary, package.program))
    return agents
