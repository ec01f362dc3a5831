//! What the sandbox adds to a command, and a flooding job to memory: `cargo bench -p counsel-tools`. Linux only.
//! With `CODEX` set to Codex's binary, its sandbox is timed too.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use counsel_tools::sandbox::{Enclosure, Policy, Sandbox};
use counsel_tools::{JobTable, Jobs, Toolbox};
use serde_json::json;
use tokio_util::sync::CancellationToken;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 300;
const CODEX_RUNS: usize = 30;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result {
    let folder = tempfile::tempdir()?;
    let (project, home) = (folder.path().join("project"), folder.path().join("home"));
    for name in [".ssh", ".aws", ".gnupg", ".config/gh", ".cargo/registry", ".npm", ".codex", "data"] {
        fs::create_dir_all(home.join(name))?;
    }
    Command::new("git").args(["init", "-q"]).arg(&project).status()?;
    let plain = Toolbox::new(&project, &project, &home.join("data/spill"));
    let confined = |enclosure| {
        let policy = Policy { hide: vec![home.join("data")], ..Policy::new(&project, &home, &|_| None) };
        Toolbox { sandbox: Some(Sandbox::new(policy, Arc::new(enclosure))), ..plain.clone() }
    };
    let toolboxes =
        [plain.clone(), confined(Enclosure::default()), confined(Enclosure::without_namespaces())];

    // They take turns, so that a drift in the machine's speed falls on all alike.
    let mut times = toolboxes.each_ref().map(|_| Vec::new());
    for _ in 0..RUNS {
        for (toolbox, times) in toolboxes.iter().zip(&mut times) {
            let start = Instant::now();
            let output = toolbox.run_command("true", Duration::MAX, &CancellationToken::new()).await?;
            times.push(start.elapsed());
            assert_eq!(output.metadata["exit"], 0, "{}", output.text);
        }
    }
    for (toolbox, times) in toolboxes.iter().zip(times) {
        match &toolbox.sandbox {
            Some(sandbox) => report(&sandbox.enclosure.level()?.to_string(), times),
            None => report("no sandbox", times),
        }
    }
    if let Some(codex) = env::var_os("CODEX") {
        report("codex sandbox", time_codex(codex.as_ref(), &project, &home)?);
    }
    flood(plain).await
}

fn report(name: &str, mut times: Vec<Duration>) {
    let first = times[0];
    times.sort();
    println!(
        "{name:<24} median {:>8.2?}  best {:>8.2?}  first {first:>8.2?}",
        times[times.len() / 2],
        times[0]
    );
}

fn time_codex(codex: &Path, project: &Path, home: &Path) -> Result<Vec<Duration>> {
    let mut command = Command::new(codex);
    command.args(["sandbox", "-c", "sandbox_mode=\"workspace-write\"", "--", "bash", "-c", "true"]);
    command
        .env_clear()
        .env("HOME", home)
        .env("PATH", "/usr/bin:/bin")
        .current_dir(project)
        .stdin(Stdio::null());
    let mut times = Vec::new();
    for _ in 0..CODEX_RUNS {
        let start = Instant::now();
        let output = command.output()?;
        times.push(start.elapsed());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(times)
}

async fn flood(mut toolbox: Toolbox) -> Result {
    let table = Arc::new(JobTable::new(|_| {}));
    toolbox.jobs = Some(Jobs { table, session: "bench".into(), root: "bench".into() });
    let before = peak_memory()?;
    let start = json!({ "command": "yes 'a line of a server log' | head -c 2000000000", "background": true });
    let wait = json!({ "id": "job_1", "action": "wait", "timeout": 3_600_000 });
    for (tool, input) in [("bash", start), ("job", wait)] {
        toolbox.prepare(tool, &input, &|_| None).await?.run(CancellationToken::new(), &|_| {}).await?;
    }
    println!("peak memory before a job that prints 2 GB: {before}; after it: {}", peak_memory()?);
    Ok(())
}

fn peak_memory() -> Result<String> {
    let status = fs::read_to_string("/proc/self/status")?;
    Ok(status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?.trim().to_owned())
}
