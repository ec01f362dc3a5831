//! The hosts, and where each keeps its files.

use std::path::PathBuf;

use counsel_config::Environment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
    OpenCode,
}

impl Host {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::OpenCode];

    /// As the command line names it.
    pub fn id(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::OpenCode => "OpenCode",
        }
    }

    /// The folder of its settings for the user.
    pub fn home(self, environment: &Environment) -> PathBuf {
        match self {
            Self::Claude => environment.claude_dir(),
            Self::Codex => match environment.var("CODEX_HOME") {
                Some(folder) => folder.into(),
                None => environment.home().join(".codex"),
            },
            Self::OpenCode => environment.config_dir(),
        }
    }
}
