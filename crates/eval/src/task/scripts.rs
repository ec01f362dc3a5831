//! The files with which Harbor builds, solves and grades a task as counsel does.

use std::path::Path;

use counsel_api::{Error, Result};
use serde_json::json;

use super::recipe::Recipe;
use crate::files;
use crate::test_command::{fill, quote};
use crate::test_files::TestFiles;

pub const TEST: &str = "tests/test.sh";
const AGENT_SECONDS: u32 = 1800;
/// Added to the time limit, since Harbor's machine may be slower than the one that mined the task.
const SLACK_SECONDS: u32 = 60;

pub fn settings(recipe: &Recipe) -> Result<String> {
    let verifier_seconds = recipe.time_limit_sec.saturating_add(2 * SLACK_SECONDS);
    let recipe = toml::to_string_pretty(recipe).map_err(Error::internal)?;
    Ok(format!(
        "schema_version = \"1.4\"\n\n\
         [agent]\ntimeout_sec = {AGENT_SECONDS}\n\n\
         [verifier]\ntimeout_sec = {verifier_seconds}\n\n\
         [environment]\nworkdir = \"/app\"\n\n\
         [metadata.counsel]\n{recipe}"
    ))
}

pub fn write(folder: &Path, recipe: &Recipe, image: &str, deleted_code: &[String]) -> Result<()> {
    if let Some(tests) = &recipe.passing_before {
        let check = format!("#!/bin/sh\nexec bash -c {}\n", quote(&fill(&recipe.test_command, tests)));
        files::write_script(&folder.join("environment/counsel-check"), &check)?;
    }
    files::write(&folder.join("environment/Dockerfile"), dockerfile(recipe, image))?;
    let solve = format!("#!/bin/sh\nset -e\ncd /app\n{}{}", removals(deleted_code), copy("/solution/files"));
    files::write_script(&folder.join("solution/solve.sh"), &solve)?;
    files::write_script(&folder.join(TEST), &test(recipe)?)
}

fn dockerfile(recipe: &Recipe, image: &str) -> String {
    let mut lines = vec![format!("FROM {image}"), "COPY app /app".into(), "WORKDIR /app".into()];
    if recipe.passing_before.is_some() {
        lines.push("COPY counsel-check /counsel-check".into());
    }
    let commit = "git -c user.name=counsel -c user.email=counsel@localhost commit -q --allow-empty -m Start";
    lines.push(format!("RUN if command -v git; then git init -q && git add -A -f && {commit}; fi"));
    if let Some(setup) = &recipe.setup_command {
        lines.push(format!("RUN {}", json!(["bash", "-c", setup])));
    }
    lines.join("\n") + "\n"
}

fn test(recipe: &Recipe) -> Result<String> {
    let is_graders = TestFiles::new(&recipe.test_command, &recipe.test_globs)?.shell_function();
    let restore = copy("/tests/earlier") + &removals(&recipe.deleted_tests) + &copy("/tests/files");
    let seconds = recipe.time_limit_sec.saturating_add(SLACK_SECONDS);
    let command = quote(&fill(&recipe.test_command, &recipe.tests));
    Ok(format!(
        r#"#!/bin/sh
mkdir -p /logs/verifier
echo 0 >/logs/verifier/reward.txt
cd /app || exit 0

# The agent's changes to tests, and to the test runner's settings, do not count.
{is_graders}find . \( -name .git -o -name node_modules -o -name .venv -o -name venv -o -name vendor -o -name target \) -prune \
  -o ! -type d -print | while IFS= read -r path; do
  case "$path" in */__pycache__/*) ;; *) is_graders "${{path#./}}" || continue ;; esac
  rm -f "$path"
done
{restore}
if timeout -s KILL {seconds} bash -c {command}; then
  echo 1 >/logs/verifier/reward.txt
fi
"#
    ))
}

fn removals(paths: &[String]) -> String {
    paths.iter().map(|path| format!("rm -f -- {}\n", quote(path))).collect()
}

/// tar, unlike cp, replaces a link and does not write through it.
fn copy(folder: &str) -> String {
    format!("if [ -d {folder} ]; then tar -C {folder} -cf - . | tar -xmof -; fi\n")
}
