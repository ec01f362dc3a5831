//! The `glob` tool.

use std::cmp::Reverse;
use std::path::Path;

use counsel_session::ToolSpec;
use ignore::DirEntry;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::results::{Found, MAX_RESULTS, Results};
use super::walk::Scope;
use crate::call::Plan;
use crate::{Output, ToolError, Toolbox};

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// Such as `*.rs` (at any depth) or `src/**/*.{ts,tsx}`
    pattern: String,
    /// Folder to search; by default the working directory
    path: Option<String>,
}

pub fn spec() -> ToolSpec {
    crate::spec::<Input>(
        "glob",
        "Find files by name. Gives up to 100 paths, newest first. Skips what git ignores.",
    )
}

pub struct Glob(Scope);

pub fn plan(toolbox: &Toolbox, input: Input) -> Result<Plan<Glob>, ToolError> {
    // The pattern's leading folders say where to look, and may lead out of the project.
    let literal = input.pattern.split(['*', '?', '[', '{', '!']).next().unwrap_or_default();
    let (folders, rest) = input.pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
    let start = Path::new(input.path.as_deref().unwrap_or_default()).join(folders);
    let place = toolbox.find(&start.to_string_lossy());
    let anchor = if folders.is_empty() { "" } else { "/" };
    let names = if rest.is_empty() { "**" } else { rest };
    let scope = Scope::new(place.real.clone(), &format!("{anchor}{names}"), toolbox.view())?;
    let needs = [toolbox.external([&place]), Some(scope.need("glob", &input.pattern))];
    Ok(Plan::new(needs, input.pattern, Glob(scope)))
}

impl Glob {
    pub fn run(&self, cancel: &CancellationToken) -> Result<Output, ToolError> {
        let results = Results::new();
        let remark = self.0.walk(cancel, || {
            |entry: &DirEntry| {
                let modified = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
                results.add([(Reverse(modified), entry.path().to_string_lossy().into_owned())], 1);
            }
        })?;
        let Found { kept, total } = results.finish();
        let mut lines: Vec<String> = kept.into_iter().map(|(_, path)| path).collect();
        let metadata = json!({ "count": lines.len(), "truncated": total > MAX_RESULTS });
        if total == 0 {
            lines.push("No files found.".to_owned());
        } else if total > MAX_RESULTS {
            lines.push(format!("\n(The newest {MAX_RESULTS} of {total} files. Narrow the pattern or path.)"));
        }
        lines.extend(remark);
        Ok(Output { text: lines.join("\n"), metadata, ..Output::default() })
    }
}
