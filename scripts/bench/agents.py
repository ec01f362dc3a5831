"""What each agent needs to work with the scripted model, unattended and offline."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import wire

KEY = "made-up"
CLAUDE = "claude-sonnet-4-6"


@dataclass(frozen=True)
class Settings:
    environment: dict[str, str]
    # By their paths in the home.
    files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Program:
    # From the model's URL and the project's folder.
    settings: Callable[[str, Path], Settings]
    # The arguments before the prompt, for a new session and for the latest one.
    start: tuple[str, ...]
    resume: tuple[str, ...]
    shell: Callable[[str], wire.Call]
    # What its interface shows once it takes a prompt.
    prompt: str
    api: wire.Api = wire.messages


@dataclass(frozen=True)
class Agent:
    name: str
    binary: Path
    program: Program


def counsel_settings(url: str, _project: Path) -> Settings:
    config = {
        "model": f"anthropic/{CLAUDE}",
        "permission": {"bash": "allow"},
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
    }
    return Settings({}, {".config/opencode/opencode.json": json.dumps(config)})


def opencode_settings(url: str, project: Path) -> Settings:
    downloads = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    # Unless its plugin package looks installed, OpenCode spends each start on a download that cannot succeed.
    installed = {
        ".config/opencode/node_modules/.keep": "",
        ".config/opencode/package-lock.json": '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}',
    }
    return Settings(
        {f"OPENCODE_DISABLE_{download}": "1" for download in downloads},
        counsel_settings(url, project).files | installed,
    )


def codex_settings(url: str, project: Path) -> Settings:
    config = {
        "model": "gpt-5.5",
        # Declines the newer model, which the interface would offer in a dialog.
        'notice.model_migrations."gpt-5.5"': "gpt-6-sol",
        "model_provider": "scripted",
        "model_providers.scripted.name": "Scripted",
        "model_providers.scripted.base_url": f"{url}/v1",
        "model_providers.scripted.env_key": "SCRIPTED_KEY",
        "model_providers.scripted.wire_api": "responses",
        f"projects.{json.dumps(str(project))}.trust_level": "trusted",
        "sandbox_mode": "danger-full-access",
        "approval_policy": "never",
    }
    off = ("analytics.enabled", "check_for_update_on_startup", "features.apps", "features.plugins", "feedback.enabled")
    toml = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (config | dict.fromkeys(off, False)).items())
    return Settings({"SCRIPTED_KEY": KEY}, {".codex/config.toml": toml})


def claude_settings(url: str, project: Path) -> Settings:
    settings = {"model": CLAUDE, "permissions": {"allow": ["Bash"], "defaultMode": "dontAsk"}}
    # The answers to what its interface asks on the first start.
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    return Settings(
        {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        {".claude/settings.json": json.dumps(settings), ".claude.json": json.dumps(state)},
    )


COUNSEL = Program(
    settings=counsel_settings,
    start=("run",),
    resume=("run", "--continue"),
    shell=lambda command: wire.Call("bash", {"command": command, "description": "Run a step"}),
    prompt="Ask anything",
)
OPENCODE = replace(COUNSEL, settings=opencode_settings)
CODEX = Program(
    settings=codex_settings,
    start=("exec",),
    resume=("exec", "resume", "--last"),
    shell=lambda command: wire.Call("exec_command", {"cmd": command}),
    prompt="Ask Codex",
    api=wire.responses,
)
CLAUDE_CODE = Program(
    settings=claude_settings,
    start=("--print",),
    resume=("--print", "--continue"),
    shell=lambda command: wire.Call("Bash", {"command": command, "description": "Run a step"}),
    prompt="❯",
)
