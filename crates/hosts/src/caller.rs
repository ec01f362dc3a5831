//! Which session of which host is behind a call of the MCP server, and where its transcript is.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use counsel_config::Environment;
use serde_json::Value;

use crate::host::Host;

/// Claude Code writes its transcript a moment late.
const ATTEMPTS: usize = 10;
const PAUSE: Duration = Duration::from_millis(100);
const NEWEST_FILES: usize = 16;
const SEARCHED_BYTES: u64 = 2 << 20;

#[derive(Debug, Default)]
pub struct Caller {
    pub host: Option<Host>,
    /// The id that the host's hooks get too.
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
}

/// `meta` is the call's `_meta`. It can block for a second.
pub fn find(environment: &Environment, directory: &Path, meta: &Value) -> Caller {
    if let Some(thread) = meta["threadId"].as_str() {
        let session = meta["sessionId"].as_str().unwrap_or(thread).to_owned();
        let transcript =
            rollout(&Host::Codex.home(environment).join("sessions"), &format!("{thread}.jsonl"), 3);
        return Caller { host: Some(Host::Codex), session: Some(session), transcript };
    }
    match meta["claudecode/toolUseId"].as_str() {
        Some(call) => in_claude(environment, directory, call),
        None => Caller::default(),
    }
}

/// Codex files its transcripts by year, month and day.
fn rollout(folder: &Path, ending: &str, depth: usize) -> Option<PathBuf> {
    let mut newest_first = entries(folder).into_iter().rev();
    match depth {
        0 => newest_first.find(|path| path.to_string_lossy().ends_with(ending)),
        _ => newest_first.find_map(|inner| rollout(&inner, ending, depth - 1)),
    }
}

fn in_claude(environment: &Environment, directory: &Path, call: &str) -> Caller {
    let home = Host::Claude.home(environment);
    let project = environment.var("CLAUDE_PROJECT_DIR").map_or(directory, Path::new);
    let slug = project.to_string_lossy().replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    let folder = home.join("projects").join(slug);
    for _ in 0..ATTEMPTS {
        if let Some((session, path)) =
            newest_transcripts(&folder).into_iter().find(|(_, path)| mentions(path, call))
        {
            return Caller { host: Some(Host::Claude), session: Some(session), transcript: Some(path) };
        }
        std::thread::sleep(PAUSE);
    }
    // The variable is stale after `--continue` and `/clear`, so the running program's own file comes first.
    let running = fs::read(home.join(format!("sessions/{}.json", std::os::unix::process::parent_id())));
    let running: Value = serde_json::from_slice(&running.unwrap_or_default()).unwrap_or_default();
    let current = running["sessionId"].as_str();
    Caller {
        host: Some(Host::Claude),
        session: current.or(environment.var("CLAUDE_CODE_SESSION_ID")).map(str::to_owned),
        transcript: current.map(|id| folder.join(format!("{id}.jsonl"))).filter(|path| path.is_file()),
    }
}

/// Each with its session, which a subagent shares with its parent.
fn newest_transcripts(folder: &Path) -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    for path in entries(folder) {
        let session = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let files = if path.is_dir() { entries(&path.join("subagents")) } else { vec![path] };
        found.extend(files.into_iter().map(|file| (session.clone(), file)));
    }
    found.retain(|(_, path)| path.extension().is_some_and(|extension| extension == "jsonl"));
    found.sort_by_cached_key(|(_, path)| {
        std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok())
    });
    found.truncate(NEWEST_FILES);
    found
}

fn mentions(path: &Path, call: &str) -> bool {
    let read_end = || -> std::io::Result<Vec<u8>> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SEARCHED_BYTES)))?;
        let mut end = Vec::new();
        file.read_to_end(&mut end)?;
        Ok(end)
    };
    read_end().is_ok_and(|end| String::from_utf8_lossy(&end).contains(&format!("\"{call}\"")))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
