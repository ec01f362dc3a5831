//! Fills a command's template. Its insertions take the pipeline, and need the permissions that a model's call would.

use std::sync::Arc;

use counsel_api::{Notice, PartInput};
use counsel_config::{Command, Config, Piece};
use counsel_session::{Outcome, ToolStatus};
use serde_json::json;
use url::Url;

use crate::calls::{CallEnd, CallError, Pipeline};
use crate::error::{Abort, Then};
use crate::guard::{Caller, Guard};
use crate::{lineup, toolset};

#[derive(Default)]
pub struct Expanded {
    pub text: String,
    /// The files that it mentions.
    pub files: Vec<PartInput>,
}

/// An error is why nothing is to be sent.
pub async fn expand(
    command: &Command,
    arguments: &str,
    config: &Arc<Config>,
    guard: Guard,
) -> Result<Expanded, Outcome> {
    let pipeline =
        Pipeline::new(toolset::for_templates(config, &Arc::new(lineup::toolbox(config))), guard.clone());
    let skip = |what: String| {
        let why = format!(
            "/{} does not {what}, because the project is not trusted. Run `counsel trust`.",
            command.name
        );
        guard.clients.notify(&guard.session, Notice::warning(why));
    };
    let mut expanded = Expanded::default();
    for piece in command.expand(arguments) {
        match piece {
            Piece::Text(words) => expanded.text.push_str(&words),
            Piece::Shell(line) if !command.trusted => skip(format!("run `{line}`")),
            Piece::Shell(line) => expanded.text.push_str(&output_of(&pipeline, &line).await?),
            Piece::File(name) => {
                expanded.text.push_str(&format!("@{name}"));
                let Ok(path) = config.environment.path_from(&config.root, &name).canonicalize() else {
                    continue;
                };
                if !command.trusted && !path.starts_with(&config.root) {
                    skip(format!("attach {name}"));
                } else if let Ok(url) = Url::from_file_path(&path) {
                    check_readable(&pipeline, &path.to_string_lossy(), &name).await?;
                    expanded.files.push(PartInput::file("text/plain", url, Some(name)));
                }
            }
        }
    }
    Ok(expanded)
}

async fn output_of(pipeline: &Pipeline, line: &str) -> Result<String, Outcome> {
    let end = pipeline.run(&pipeline.call(Caller::Template, "bash", json!({"command": line}))).await?;
    if end.status != ToolStatus::Completed {
        return Err(not_sent(line, end));
    }
    Ok(end.output.metadata["output"].as_str().unwrap_or(&end.output.text).trim_end().to_owned())
}

async fn check_readable(pipeline: &Pipeline, path: &str, name: &str) -> Result<(), Outcome> {
    match pipeline.authorize(&pipeline.call(Caller::Template, "read", json!({"filePath": path}))).await {
        Ok(()) => Ok(()),
        Err(CallError::Ended(end)) => Err(not_sent(name, *end)),
        Err(CallError::Abort(abort)) => Err(abort.into()),
    }
}

fn not_sent(insertion: &str, end: CallEnd) -> Outcome {
    match (end.then, end.status) {
        (Then::End(outcome), _) => outcome,
        (_, ToolStatus::NotRun) => {
            Abort::failed(format!("The command was not sent, because `{insertion}` is not permitted.")).into()
        }
        _ => Abort::failed(end.output.text).into(),
    }
}
