//! What counsel adds to each host's settings.

use std::path::{Path, PathBuf};

use counsel_config::in_a_host::{HOOK, SERVE, SERVER};
use counsel_config::{Environment, shell_word};
use serde_json::{Value, json};

use crate::host::Host;

/// For a consultation, in seconds.
const PATIENCE: u64 = 900;
/// For a check and a review.
const PATIENCE_AT_STOP: u64 = 3600;

/// How a host starts counsel.
pub struct Launch {
    pub program: PathBuf,
    /// The variables that counsel needs, for a host that passes on none by itself.
    pub variables: Vec<String>,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub additions: Vec<Addition>,
}

pub enum Addition {
    /// The entry [`SERVER`] in the table of this name.
    Server { table: &'static str, entry: Value },
    /// A group in the list `hooks.EVENT`.
    Hook { event: &'static str, group: Value },
    /// A tool in the list `permissions.allow`.
    Allowed(String),
}

impl Addition {
    /// The keys that lead to the object or the list that holds it.
    pub fn holder(&self) -> Vec<&'static str> {
        match self {
            Self::Server { table, .. } => vec![table],
            Self::Hook { event, .. } => vec!["hooks", event],
            Self::Allowed(_) => vec!["permissions", "allow"],
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Server { .. } => format!("the MCP server `{SERVER}`"),
            Self::Hook { event, .. } => format!("a {event} hook"),
            Self::Allowed(tool) => format!("permission for {tool}"),
        }
    }
}

/// An entry that the user has wrapped in another program is theirs.
pub fn is_our_server(entry: &Value) -> bool {
    let arguments = match (entry["args"].as_array(), entry["command"].as_array()) {
        (Some(arguments), _) => Some(arguments.as_slice()),
        (None, Some(words)) => words.get(1..),
        (None, None) => None,
    };
    arguments == Some(&SERVE.map(Value::from))
}

pub fn files(host: Host, environment: &Environment, launch: &Launch) -> Vec<SettingsFile> {
    let home = host.home(environment);
    let program = launch.program.to_string_lossy();
    let server =
        |path, table, entry| SettingsFile { path, additions: vec![Addition::Server { table, entry }] };
    match host {
        Host::Claude => {
            let mut additions = hooks(&program, &["PreToolUse", "PostToolUse", "PostToolUseFailure"]);
            additions.extend(
                ["advisor", "red_team"].map(|tool| Addition::Allowed(format!("mcp__{SERVER}__{tool}"))),
            );
            let state = environment
                .var("CLAUDE_CONFIG_DIR")
                .map_or(environment.home(), Path::new)
                .join(".claude.json");
            let entry = json!({ "type": "stdio", "command": program, "args": SERVE, "alwaysLoad": true });
            vec![
                SettingsFile { path: home.join("settings.json"), additions },
                server(state, "mcpServers", entry),
            ]
        }
        Host::Codex => {
            let additions = hooks(&program, &["PreToolUse", "PostToolUse"]);
            let entry = json!({
                "command": program,
                "args": SERVE,
                "env_vars": launch.variables,
                "omit_tools_from": ["deferred", "code_mode"],
                "default_tools_approval_mode": "approve",
                "tool_timeout_sec": PATIENCE,
            });
            vec![
                SettingsFile { path: home.join("hooks.json"), additions },
                server(home.join("config.toml"), "mcp_servers", entry),
            ]
        }
        Host::OpenCode => {
            let entry = json!({ "type": "local", "command": [program, SERVE[0], SERVE[1]], "timeout": PATIENCE * 1000 });
            vec![server(opencodes_file(&home), "mcp", entry)]
        }
    }
}

/// The file that has the server already, else the one that wins.
fn opencodes_file(home: &Path) -> PathBuf {
    let [plain, commented] = ["opencode.json", "opencode.jsonc"].map(|name| home.join(name));
    let has_server =
        std::fs::read_to_string(&plain).is_ok_and(|text| text.contains(&format!("\"{SERVER}\"")));
    if commented.exists() && !has_server { commented } else { plain }
}

fn hooks(program: &str, around_commands: &[&'static str]) -> Vec<Addition> {
    let command = format!("{}{HOOK}", shell_word(program));
    let run = |timeout| json!([{ "type": "command", "command": command, "timeout": timeout }]);
    let mut hooks =
        vec![Addition::Hook { event: "UserPromptSubmit", group: json!({ "hooks": run(PATIENCE) }) }];
    for event in around_commands {
        hooks.push(Addition::Hook { event, group: json!({ "matcher": "Bash", "hooks": run(PATIENCE) }) });
    }
    hooks.push(Addition::Hook { event: "Stop", group: json!({ "hooks": run(PATIENCE_AT_STOP) }) });
    hooks
}
