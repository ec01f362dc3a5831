//! The commands that the interface itself carries out.

use counsel_api::CommandSource;

use crate::list::Item;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    New,
    Sessions,
    Models,
    Effort,
    Agents,
    Advisor,
    AutoAdvisor,
    RedTeam,
    Go,
    Undo,
    Redo,
    Rewind,
    Retry,
    Cost,
    Context,
    Permissions,
    Subagents,
    Compact,
    Fork,
    Rename,
    Diff,
    Copy,
    Export,
    Share,
    Editor,
    Connect,
    Trust,
    Mcps,
    Help,
    Exit,
}

pub struct BuiltIn {
    pub command: Command,
    pub name: &'static str,
    /// What must follow the name.
    needs: &'static str,
    pub about: &'static str,
}

const fn built_in(command: Command, name: &'static str, needs: &'static str, about: &'static str) -> BuiltIn {
    BuiltIn { command, name, needs, about }
}

pub const BUILT_IN: &[BuiltIn] = &[
    built_in(Command::New, "new", "", "Start a new session"),
    built_in(Command::Sessions, "sessions", "", "Open an earlier session"),
    built_in(Command::Models, "models", "", "Choose the executor"),
    built_in(Command::Effort, "effort", "", "Choose how hard the executor or the advisor thinks"),
    built_in(Command::Agents, "agents", "", "Choose the agent"),
    built_in(Command::Advisor, "advisor", "", "Choose this session's advisor, or turn it off"),
    built_in(Command::AutoAdvisor, "auto-advisor", "", "Choose who settles blocking decisions"),
    built_in(Command::RedTeam, "red-team", "PROPOSAL", "Have the advisor attack a proposal, or the plan"),
    built_in(Command::Go, "go", "", "Carry out the plan"),
    built_in(Command::Undo, "undo", "", "Take back the last turn and its changes"),
    built_in(Command::Redo, "redo", "", "Restore an undone turn"),
    built_in(Command::Rewind, "rewind", "", "Go back to before an earlier prompt, with the files"),
    built_in(Command::Retry, "retry", "", "Go on after an error or an interruption"),
    built_in(Command::Cost, "cost", "", "Show tokens and cost, by model and by prompt"),
    built_in(Command::Context, "context", "", "Show what fills the context"),
    built_in(Command::Subagents, "subagents", "", "Show all that a subagent did"),
    built_in(Command::Compact, "compact", "", "Summarize the conversation; say after it what to keep"),
    built_in(Command::Fork, "fork", "", "Go on in a copy of this session"),
    built_in(Command::Rename, "rename", "TITLE", "Give the session a title"),
    built_in(Command::Diff, "diff", "", "Show what the session changed"),
    built_in(Command::Copy, "copy", "", "Copy the last answer"),
    built_in(Command::Export, "export", "", "Save the session as JSON"),
    built_in(Command::Share, "share", "", "Save the session as a web page"),
    built_in(Command::Editor, "editor", "", "Write the prompt in $EDITOR"),
    built_in(Command::Connect, "connect", "", "Add a provider's key and choose default models"),
    built_in(Command::Permissions, "permissions", "", "See and drop what you have always allowed"),
    built_in(Command::Trust, "trust", "", "Review what the project's config asks for"),
    built_in(Command::Mcps, "mcps", "", "Show the MCP servers, or: restart, off or on NAME"),
    built_in(Command::Help, "help", "", "List commands and keys"),
    built_in(Command::Exit, "exit", "", "Quit"),
];

/// Also by the names that other agents use.
pub fn find(name: &str) -> Option<Command> {
    let name = name.to_lowercase();
    let name = match name.as_str() {
        "clear" => "new",
        "resume" | "continue" => "sessions",
        "model" => "models",
        "agent" => "agents",
        "summarize" => "compact",
        "usage" => "cost",
        "variants" => "effort",
        "timeline" => "rewind",
        "login" => "connect",
        "mcp" => "mcps",
        "quit" | "q" => "exit",
        name => name,
    };
    BUILT_IN.iter().find(|built_in| built_in.name == name).map(|built_in| built_in.command)
}

impl Command {
    /// Whether a command of the user's with the same name runs in its place. These have names that are common
    /// among users' commands.
    pub fn yields(self) -> bool {
        use Command::*;
        matches!(self, Go | Effort | Rewind | Retry | Cost | Context | Subagents | Permissions)
    }

    /// Whether a model reads the words after its name.
    pub fn is_for_a_model(self) -> bool {
        matches!(self, Self::RedTeam | Self::Go | Self::Compact)
    }

    /// Whether words after its name would be lost.
    pub fn refuses_argument(self) -> bool {
        use Command::*;
        let chooses = matches!(self, Models | Effort | Agents | Advisor | AutoAdvisor);
        !chooses && !self.is_for_a_model() && !matches!(self, Rename | Export | Editor | Mcps | Help | Exit)
    }
}

/// What to say about a name that is no command.
pub fn unknown(name: &str, others: &[counsel_api::Command]) -> String {
    let names = BUILT_IN.iter().map(|own| own.name).chain(others.iter().map(|other| other.name.as_str()));
    match names.map(|known| (strsim::damerau_levenshtein(known, name), known)).min() {
        Some((edits, known)) if edits * 3 <= known.len() => {
            format!("There is no command /{name}. Did you mean /{known}?")
        }
        _ => format!("There is no command /{name}. /help lists them."),
    }
}

/// The built-in commands, then the workspace's.
pub fn suggestions(others: &[counsel_api::Command]) -> Vec<Item> {
    let mut items = Vec::new();
    let is_replaced =
        |own: &BuiltIn| own.command.yields() && others.iter().any(|other| other.name == own.name);
    let built_in: Vec<&BuiltIn> = BUILT_IN.iter().filter(|own| !is_replaced(own)).collect();
    for own in &built_in {
        items.push(Item::new(format!("/{}", own.name), own.about).aside(own.needs));
    }
    for other in others.iter().filter(|other| built_in.iter().all(|own| own.name != other.name)) {
        let about = other.description.clone().unwrap_or_default();
        items.push(Item::new(format!("/{}", other.name), about).aside(other.hints.join(" ")));
    }
    items
}

/// Every command but the skills, of which there can be hundreds.
pub fn for_help(others: &[counsel_api::Command]) -> Vec<Item> {
    let mut others = others.to_vec();
    others.retain(|other| other.source != CommandSource::Skill);
    suggestions(&others)
}

/// The name and arguments of `/name arguments`.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('/')?;
    let (name, arguments) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    Some((name, arguments.trim()))
}
