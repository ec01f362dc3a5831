"""What `--ak` can set, and the config that each set-up stands for."""

import json
import shutil
from pathlib import Path
from typing import Self

from harbor.agents.options import InstalledAgentOptions
from pydantic import Field, model_validator

BUILT_IN = ("alone", "advised", "verified", "strong")


class CounselOptions(InstalledAgentOptions):
    setup: str = Field(default="alone", description="alone, advised, verified, strong, or a config file's path.")
    advisor: str | None = Field(default=None, description="The stronger model, as provider/model.")
    check: str | None = Field(default=None, description="The check of `verified`. A mined task brings its own.")
    max_cost: float = Field(default=5, gt=0, allow_inf_nan=False, description="US dollars for one trial.")
    max_time: str | None = Field(default=None, description="The longest that one trial may take, such as 20m.")
    binary: str | None = Field(default=None, description="A Linux build of counsel. By default, the one on PATH.")

    @model_validator(mode="after")
    def _refuse_what_cannot_run(self) -> Self:
        if self.setup not in BUILT_IN and not Path(self.setup).is_file():
            raise ValueError(f"setup={self.setup} is not one of {', '.join(BUILT_IN)}, and no file")
        if self.setup in BUILT_IN and self.setup != "alone" and not self.advisor:
            raise ValueError(f"setup={self.setup} needs --ak advisor=PROVIDER/MODEL")
        if not self.skip_install and not self.binary_path().is_file():
            raise ValueError(f"there is no counsel at {self.binary_path()}; name a Linux build with --ak binary=PATH")
        return self

    def binary_path(self) -> Path:
        return Path(self.binary or shutil.which("counsel") or "counsel").expanduser()

    def executor(self, model: str | None) -> str | None:
        return self.advisor if self.setup == "strong" else model

    def setup_config(self) -> str:
        """A built-in set-up also switches off what the task's own project may have configured."""
        if self.setup not in BUILT_IN:
            return Path(self.setup).read_text(encoding="utf-8-sig")
        is_verified = self.setup == "verified"
        agents: dict[str, object] = {"build": {"advisor": False}}
        if self.setup == "advised":
            agents["build"] = {"advisor": {"model": self.advisor, "checkpoints": ["plan", "stuck"]}}
        if is_verified:
            agents["advisor"] = {"model": self.advisor}
        verify = {"review": is_verified, "takeover": is_verified}
        return json.dumps({"default_agent": "build", "agent": agents, "verify": verify})
