//! Slash commands, and what their templates expand to.

use crate::template::{self, Piece};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub name: String,
    pub template: String,
    pub description: Option<String>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub variant: Option<String>,
    /// Whether it runs in a child session. If absent, it does when its agent is a subagent.
    pub subtask: Option<bool>,
    pub source: CommandSource,
    /// False for a template of an untrusted project: its [`Piece::Shell`]s must not run, and its
    /// [`Piece::File`]s must stay inside the project.
    pub trusted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CommandSource {
    BuiltIn,
    #[default]
    Config,
    Skill,
}

impl Command {
    /// Fills in the arguments. Only the template itself can start a shell insertion, and a skill is all text.
    pub fn expand(&self, arguments: &str) -> Vec<Piece> {
        match self.source {
            CommandSource::Skill => {
                vec![Piece::Text(format!("{}\n\n{arguments}", self.template).trim().to_owned())]
            }
            _ => template::expand(&self.template, arguments),
        }
    }

    /// The placeholders that the template uses, such as `$1` and `$ARGUMENTS`.
    pub fn hints(&self) -> Vec<String> {
        match self.source {
            CommandSource::Skill => Vec::new(),
            _ => template::hints(&self.template),
        }
    }
}
