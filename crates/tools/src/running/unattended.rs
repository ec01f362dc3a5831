//! Keeps commands from opening an editor, a pager or a dialogue, which nobody could close.

use std::env;
use std::process::Command;

/// A program that leaves the file as it is, and succeeds.
const NO_EDITOR: &str = "true";
/// The general variable, and those that beat an editor named in a program's own settings.
const ALWAYS_SET: [&str; 6] = ["EDITOR", "GIT_EDITOR", "GH_EDITOR", "HGEDITOR", "JJ_EDITOR", "SVN_EDITOR"];

const NO_WAITING: [(&str, &str); 6] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
];

pub fn set_variables(shell: &mut Command) {
    shell.envs(NO_WAITING);
    disable_editors(shell);
}

fn disable_editors(shell: &mut Command) {
    for name in ALWAYS_SET {
        shell.env(name, NO_EDITOR);
    }
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_ascii_uppercase();
        if upper.ends_with("EDITOR") || upper == "VISUAL" || upper == "FCEDIT" {
            shell.env(name, NO_EDITOR);
        }
    }
    // As a setting rather than a variable, it still gives way to a line's own `git -c sequence.editor=...`.
    let index: u32 = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    shell.env_remove("GIT_SEQUENCE_EDITOR");
    shell.env(format!("GIT_CONFIG_KEY_{index}"), "sequence.editor");
    shell.env(format!("GIT_CONFIG_VALUE_{index}"), NO_EDITOR);
    shell.env("GIT_CONFIG_COUNT", index.saturating_add(1).to_string());
}
