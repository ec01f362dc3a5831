//! The mechanisms that can confine a command, and what each cannot do.

use std::fmt;

/// The versions of Landlock that brought what the sandbox uses.
const MOVES_FILES: u32 = 2;
const GUARDS_TRUNCATION: u32 = 3;
const GUARDS_SIGNALS: u32 = 6;
pub(super) const GUARDS_SOCKETS: u32 = 9;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Level {
    /// Linux's namespaces, with this version of Landlock.
    Namespaces { landlock: u32 },
    /// Landlock and seccomp, where namespaces cannot be used.
    Landlock { landlock: u32, because: String },
    /// macOS.
    Seatbelt,
}

/// No level works here.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("The sandbox is on but cannot start, so no command runs: {cause}. {cure}")]
pub struct Unavailable {
    pub cause: String,
    pub cure: String,
}

impl Unavailable {
    pub(super) fn new(cause: impl fmt::Display, remedy: &str) -> Self {
        Self {
            cause: cause.to_string(),
            cure: format!("{remedy}, or turn the sandbox off with --no-sandbox."),
        }
    }
}

impl Level {
    /// What this level does not do, or breaks, in a sentence each.
    pub fn shortfalls(&self, network: bool) -> Vec<String> {
        let mut all: Vec<&str> = Vec::new();
        match *self {
            Self::Namespaces { landlock } => {
                if !network {
                    all.push("Loopback is private: your browser and your local services are on another one.");
                }
                if landlock < GUARDS_SOCKETS {
                    all.push("Before Linux 7.1, only well-known sockets such as Docker's are out of reach.");
                }
            }
            Self::Landlock { landlock, .. } => {
                if !network {
                    all.push("With the network off, commands cannot serve or connect on loopback either.");
                }
                all.push(
                    "Changes to git's and counsel's settings are undone after a command, not prevented.",
                );
                all.push(
                    "Hidden folders can be listed, and a folder that holds a hidden path takes no new files.",
                );
                all.push("Commands can change any of your files' modes and times, and open your terminals.");
                if landlock < GUARDS_SOCKETS {
                    all.push("Before Linux 7.1, commands can reach daemons' sockets, such as Docker's.");
                }
                all.push(if landlock < GUARDS_SIGNALS {
                    "Before Linux 6.12, commands can signal your other processes, counsel too."
                } else {
                    "A command cannot signal what an earlier command started; the `job` tool can."
                });
                if landlock < GUARDS_TRUNCATION {
                    all.push("Before Linux 6.2, commands can empty any of your files.");
                }
            }
            Self::Seatbelt => {
                all.push("The profile for macOS has not been tried on a Mac.");
                all.push("Loopback is shared with you, so commands can reach your local services.");
            }
        }
        if let Self::Namespaces { landlock } | Self::Landlock { landlock, .. } = *self
            && landlock < MOVES_FILES
        {
            all.push(
                "Before Linux 5.19, commands cannot move a file to another folder, which breaks some builds.",
            );
        }
        let mut all: Vec<String> = all.into_iter().map(str::to_owned).collect();
        if let Self::Landlock { because, .. } = self {
            all.push(format!(
                "The stronger level needs unprivileged user namespaces, which failed here: {because}."
            ));
        }
        all
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Namespaces { .. } => "namespaces and Landlock",
            Self::Landlock { .. } => "Landlock and seccomp",
            Self::Seatbelt => "Seatbelt",
        })
    }
}
