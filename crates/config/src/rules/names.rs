//! The names of permissions, and what other programs call them.

use crate::text::squeezed;

pub const PERMISSIONS: [&str; 18] = [
    "advisor",
    "bash",
    "doom_loop",
    "edit",
    "external_directory",
    "glob",
    "grep",
    "list",
    "lsp",
    "patch",
    "question",
    "read",
    "skill",
    "task",
    "todowrite",
    "unsandboxed",
    "webfetch",
    "write",
];

/// Tools that the permission `edit` governs.
pub const EDITORS: [&str; 4] = ["write", "patch", "apply_patch", "multiedit"];

/// A built-in permission in its proper letter case, so that a `Bash: deny` does deny.
pub fn in_proper_case(name: &str) -> &str {
    PERMISSIONS.into_iter().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name)
}

/// A permission as either version of OpenCode names it.
pub fn of_permission(name: &str) -> &str {
    match name.to_ascii_lowercase().as_str() {
        "shell" => "bash",
        "subagent" => "task",
        _ => in_proper_case(name),
    }
}

/// The permission that governs a tool, under the names that other agents give their tools.
pub fn of_tool(tool: &str) -> String {
    if let Some(name) = tool.strip_prefix("mcp__") {
        return match name.split_once("__") {
            Some((server, tool)) => format!("{server}_{tool}"),
            None => format!("{name}_*"),
        };
    }
    let permission = match squeezed(tool).as_str() {
        "write" | "writefile" | "editfile" | "editfiles" | "patch" | "applypatch" | "multiedit" => "edit",
        "runshellcommand" | "runcommands" => "bash",
        "readfile" => "read",
        "ls" => "list",
        "agent" => "task",
        "fetch" | "webfetch" => "webfetch",
        "websearch" => "websearch",
        "askuserquestion" => "question",
        _ => of_permission(tool),
    };
    permission.to_owned()
}
