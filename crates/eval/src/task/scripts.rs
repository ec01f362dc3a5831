//! The files with which Harbor builds, solves and grades a task as counsel does.

use std::path::Path;

use counsel_api::{Error, Result};
use serde_json::json;

use super::recipe::Recipe;
use crate::files;
use crate::launchers::{BROKEN_TEST, READ_UNASKED};
use crate::test_command::{fill, quote};
use crate::test_files::TestFiles;

pub const TEST: &str = "tests/test.sh";
const AGENT_SECONDS: u32 = 1800;
/// Added to the time limit, since Harbor's machine may be slower than the one that mined the task.
const SLACK_SECONDS: u32 = 60;

pub fn settings(recipe: &Recipe) -> Result<String> {
    // The tests may run twice.
    let verifier_seconds = recipe.time_limit_sec.saturating_mul(2).saturating_add(3 * SLACK_SECONDS);
    let recipe = toml::to_string_pretty(recipe).map_err(Error::internal)?;
    Ok(format!(
        "schema_version = \"1.4\"\n\n\
         [agent]\ntimeout_sec = {AGENT_SECONDS}\n\n\
         [verifier]\ntimeout_sec = {verifier_seconds}\n\n\
         [environment]\nworkdir = \"/app\"\n\n\
         [metadata.counsel]\n{recipe}"
    ))
}

/// `is_kept` tells the launchers that an agent cannot change.
pub fn write(folder: &Path, recipe: &Recipe, image: &str, is_kept: impl Fn(&Path) -> bool) -> Result<()> {
    if let Some(tests) = &recipe.passing_before {
        let check = format!("#!/bin/sh\nexec bash -c {}\n", quote(&fill(&recipe.test_command, tests)));
        files::write_script(&folder.join("environment/counsel-check"), &check)?;
    }
    files::write(&folder.join("environment/Dockerfile"), dockerfile(recipe, image))?;
    let solve =
        format!("#!/bin/sh\nset -e\ncd /app\n{}{}", removals(&recipe.deleted_code), copy("/solution/files"));
    files::write_script(&folder.join("solution/solve.sh"), &solve)?;
    files::write_script(&folder.join(TEST), &test(recipe, is_kept)?)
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

fn test(recipe: &Recipe, is_kept: impl Fn(&Path) -> bool) -> Result<String> {
    let is_graders = TestFiles::new(&recipe.test_command, &recipe.test_globs)?.shell_function();
    let unasked: Vec<&str> = READ_UNASKED.into_iter().filter(|path| is_kept(Path::new(path))).collect();
    let restore = format!("rm -f {}\n", unasked.join(" "))
        + &copy("/tests/earlier")
        + &removals(&recipe.deleted_tests)
        + &copy("/tests/files");
    let check = check_with_broken(&recipe.tests_to_break);
    let seconds = recipe.time_limit_sec.saturating_add(SLACK_SECONDS);
    let command = quote(&fill(&recipe.test_command, &recipe.tests));
    Ok(format!(
        r#"#!/bin/sh
mkdir -p /logs/verifier
echo 0 >/logs/verifier/reward.txt
cd /app || exit 0

# The agent's changes to tests, and to what runs them, do not count.
{is_graders}find . \( -name .git -o -name node_modules -o -name .venv -o -name venv -o -name vendor -o -name target \) -prune \
  -o ! -type d -print | while IFS= read -r path; do
  case "$path" in */__pycache__/*) ;; *) is_graders "${{path#./}}" || continue ;; esac
  rm -f "$path"
done
{restore}
passes() {{ timeout -s KILL {seconds} bash -c {command}; }}
passes || exit 0
{check}echo 1 >/logs/verifier/reward.txt
"#
    ))
}

fn check_with_broken(tests: &[String]) -> String {
    if tests.is_empty() {
        return String::new();
    }
    let mut script =
        "\n# The command must really run the tests. The pause lets a build tool see that they changed.\n\
                      sleep 1\n"
            .to_owned();
    for test in tests {
        script += &format!("echo {} >{}\n", quote(BROKEN_TEST), quote(test));
    }
    script + "passes >/dev/null 2>&1 && exit 0\n"
}

/// As in git, a folder goes with its last file.
fn removals(paths: &[String]) -> String {
    let mut script = String::new();
    for path in paths {
        script += &format!("rm -f -- {}\n", quote(path));
        if let Some((folder, _)) = path.rsplit_once('/') {
            script += &format!("rmdir -p -- {} 2>/dev/null || true\n", quote(folder));
        }
    }
    script
}

/// tar, unlike cp, replaces a link and does not write through it.
fn copy(folder: &str) -> String {
    format!("if [ -d {folder} ]; then tar -C {folder} -cf - . | tar -xmof -; fi\n")
}
