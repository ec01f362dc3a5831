"""Installs counsel in a task's environment, runs one turn, and leaves its trajectory."""

import json
import shlex
from pathlib import Path
from typing import override

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, ModelNotFoundError, NonZeroAgentExitCodeError
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from counsel_harbor.faults import fault
from counsel_harbor.options import CounselOptions

FOLDER = "/installed-agent"
BINARY = f"{FOLDER}/counsel"
PROMPT = f"{FOLDER}/prompt.md"
USER_CONFIG = f"{FOLDER}/config.jsonc"
# `counsel eval mine` puts the test command here, on the tests that passed before the commit.
MINED_CHECK = "/counsel-check"
# Finished, stopped for the user, not verified, and stopped by a cap. The task's tests judge all four.
TURN_ENDED = (0, 3, 4, 5)
USAGE_ERROR = 2
STOP_SECONDS = 20


class Counsel(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, native_config=True, reasoning_effort=True)
    options_model = CounselOptions
    options: CounselOptions

    @staticmethod
    @override
    def name() -> str:
        return "counsel"

    @override
    def get_version_command(self) -> str:
        return f"{self._program()} --version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("counsel ")

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        await self.ensure_system_dependencies(environment, ("bash", "git"))
        await environment.upload_file(self.options.binary_path().resolve(), BINARY)
        await self.exec_as_root(environment, f"chmod 755 {BINARY} && {BINARY} --version")

    @override
    async def configure(self, environment: BaseEnvironment) -> None:
        source = self.config_source
        text = source.read_text(encoding="utf-8") if isinstance(source, Path) else json.dumps(source or {})
        await self._upload_config_text(environment, content=text, remote_path=USER_CONFIG, filename="config")

    @override
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        # With a sentence before it, no statement is taken for a command such as `/goal`.
        prompt = f"Do the task below. Nobody can answer questions.\n\n{self.render_instruction(instruction)}"
        await self._upload_config_text(environment, content=prompt, remote_path=PROMPT, filename="prompt")
        command = f"{await self._command(environment)} <{PROMPT} >{self._log('events.jsonl')} 2>{self._log('stderr')}"
        try:
            ran = await environment.exec(f"echo $$ >{self._log('pid')}; exec {command}", env=self._variables())
        finally:
            await self._leave_trajectory(environment)
        if ran.return_code not in TURN_ENDED:
            raise await self._failure(environment, ran.return_code)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            totals = json.loads((self.logs_dir / "trajectory.json").read_bytes())["final_metrics"]
        except FileNotFoundError:
            return
        context.cost_usd = totals.get("total_cost_usd")
        context.n_input_tokens = totals["total_prompt_tokens"]
        context.n_cache_tokens = totals["total_cached_tokens"]
        context.n_output_tokens = totals["total_completion_tokens"]
        context.metadata = totals.get("extra")

    def _program(self) -> str:
        return "counsel" if self.options.skip_install else BINARY

    def _log(self, name: str) -> str:
        return shlex.quote(str(self.environment_logs_dir / name))

    def _variables(self) -> dict[str, str]:
        return {
            "OPENCODE_CONFIG": USER_CONFIG,
            "OPENCODE_CONFIG_CONTENT": self.options.setup_config(),
            "OPENCODE_PERMISSION": json.dumps({"webfetch": "deny", "websearch": "deny"}),
        }

    async def _command(self, environment: BaseEnvironment) -> str:
        """The environment is the sandbox, and with a title no model is asked for one."""
        flags = {
            "--model": self.options.executor(self.model_name),
            "--variant": self.options.reasoning_effort,
            "--max-cost": f"{self.options.max_cost:f}",
            "--max-time": self.options.max_time,
            "--check": await self._check(environment),
        }
        words = [self._program(), "run", "--auto", "--no-sandbox", "--title=Trial", "--format=json"]
        return shlex.join(words + [f"{flag}={value}" for flag, value in flags.items() if value])

    async def _check(self, environment: BaseEnvironment) -> str | None:
        if self.options.check or self.options.setup != "verified":
            return self.options.check
        is_mined = (await environment.exec(f"test -f {MINED_CHECK}")).return_code == 0
        return f"sh {MINED_CHECK}" if is_mined else None

    async def _leave_trajectory(self, environment: BaseEnvironment) -> None:
        """After Harbor's time-out counsel may still run, and spend. It is stopped first, so that all is counted."""
        pid, draft, final = self._log("pid"), self._log("trajectory.part"), self._log("trajectory.json")
        is_running = f"grep -qs counsel /proc/$(cat {pid})/comm"
        script = f"""
            if {is_running}; then kill $(cat {pid}); fi
            for second in $(seq {STOP_SECONDS}); do {is_running} || break; sleep 1; done
            {self._program()} export --format atif >{draft} && mv {draft} {final}
            rm -f {pid} {draft}
        """
        await environment.exec(script, env=self._variables())

    async def _failure(self, environment: BaseEnvironment, status: int) -> Exception:
        found = await environment.exec(f"""grep '^{{"type":"error"' {self._log("events.jsonl")} | tail -n 1""")
        if found.stdout and found.stdout.strip():
            return fault(json.loads(found.stdout))
        complaint = (await environment.exec(f"tail -n 20 {self._log('stderr')}")).stdout
        kind = ModelNotFoundError if status == USAGE_ERROR else NonZeroAgentExitCodeError
        return kind(f"counsel exited with status {status}: {complaint}")
