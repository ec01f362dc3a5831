//! `counsel mcp add` and `remove`

use counsel_api::Notice;
use counsel_config::{Config, trust};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  counsel mcp add db --env DB=dev -- db-server --stdio\n  \
                        counsel mcp add docs --url https://docs.example.com/mcp")]
pub struct NewServer {
    /// Its tools are named after it
    name: String,
    /// The address of a remote server
    #[arg(long, conflicts_with = "command", required_unless_present = "command")]
    url: Option<String>,
    /// A header for a remote server
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "command")]
    header: Vec<String>,
    /// A variable for a local server
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "url")]
    env: Vec<String>,
    /// Add it to this project's config instead
    #[arg(long)]
    project: bool,
    /// The program of a local server, and its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

impl NewServer {
    fn entry(&self) -> Result<Value> {
        let is_plain = |character: char| character.is_alphanumeric() || "-_.".contains(character);
        if self.name.is_empty() || !self.name.chars().all(is_plain) {
            return Err(Error::usage(
                "that is no name for a server",
                "use letters, digits, `-`, `_` and `.`",
            ));
        }
        let (mut entry, key, pairs) = match &self.url {
            Some(url) if url.starts_with("https://") || url.starts_with("http://") => (
                json!({ "type": "remote", "url": url }),
                "headers",
                pairs("--header", &self.header, &['=', ':'])?,
            ),
            Some(_) => return Err(Error::usage("--url is not a web address", "start it with https://")),
            None => {
                let entry = json!({ "type": "local", "command": self.command });
                (entry, "environment", pairs("--env", &self.env, &['='])?)
            }
        };
        if !pairs.is_empty() {
            entry[key] = pairs.into();
        }
        Ok(entry)
    }
}

/// The error does not repeat the text, which may be a key.
fn pairs(flag: &str, texts: &[String], separators: &[char]) -> Result<Map<String, Value>> {
    let mut pairs = Map::new();
    for text in texts {
        let Some((name, value)) = text.split_once(separators).filter(|(name, _)| !name.trim().is_empty())
        else {
            return Err(Error::usage(
                format!("{flag} needs a name and a value"),
                format!("write {flag} NAME=VALUE"),
            ));
        };
        pairs.insert(name.trim().to_owned(), value.trim_start().into());
    }
    Ok(pairs)
}

pub fn add(server: &NewServer, context: &Context) -> Result {
    let (name, entry) = (&server.name, server.entry()?);
    let before = context.config()?;
    if before.mcp.contains_key(name) {
        let hint = format!("choose another name, or first run `counsel mcp remove {name}`");
        return Err(Error::new(format!("there is an MCP server named {name} already"), hint));
    }
    let folder = if server.project { before.root.clone() } else { context.environment.config_dir() };
    let file = counsel_config::mcp::add(&folder, name, &entry)?;
    output::print(&format!("{name} is added to {}.", file.display()))?;
    keep_trust(&before, context)?;
    if !context.config()?.mcp.contains_key(name) {
        output::report_notices(&context.config()?.notices.iter().map(Notice::warning).collect::<Vec<_>>());
    }
    Ok(())
}

pub async fn remove(name: &str, context: &Context) -> Result {
    let before = context.config()?;
    let files = counsel_config::mcp::remove(&before, name)?;
    if files.is_empty() {
        let message = format!("no config file of yours or the project's has an MCP server named {name}");
        return Err(Error::new(
            message,
            "`counsel mcp list` shows the servers, and `counsel doctor` the files",
        ));
    }
    for file in files {
        output::print(&format!("{name} is removed from {}.", file.display()))?;
    }
    keep_trust(&before, context)?;
    if before.mcp.contains_key(name) {
        counsel_engine::log_out_of_mcp(&before, name).await?;
    }
    Ok(())
}

/// The user's own edit does not cost a project the trust that it had.
fn keep_trust(before: &Config, context: &Context) -> Result {
    if before.trusts_project_programs() {
        trust::grant(&context.config()?)?;
    }
    Ok(())
}
