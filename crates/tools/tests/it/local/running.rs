use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use counsel_tools::ToolError;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Project, assert_has, wait_until};

/// Starts background jobs that each print their process id; on Linux, one of them leaves the session.
const JOBS: &str = if cfg!(target_os = "linux") {
    "sleep 300 & echo $!; (trap '' TERM; exec sleep 300) & echo $!; setsid sleep 300 & echo $!"
} else {
    "sleep 300 & echo $!; (trap '' TERM; exec sleep 300) & echo $!; nohup sleep 300 & echo $!"
};

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().expect("ps").stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

#[tokio::test]
async fn the_model_gets_both_streams_in_order_and_the_status() {
    let project = Project::new();
    let output = project.bash("echo one; echo two >&2; printf 'caf\\351\\n'; exit 37").await;
    assert_eq!(output.text, "one\ntwo\ncaf\u{FFFD}\n\n[Exit status 37]");
    assert_eq!(output.metadata["exit"], 37);
    assert_eq!(project.bash("true").await.text, "(no output)");
    assert_has(&project.bash("kill -9 $$").await.text, "[Killed by signal 9]");
}

#[tokio::test]
async fn a_command_has_no_input_no_terminal_and_default_signals() {
    let project = Project::new();
    let output = project.bash("cat; (: < /dev/tty) 2>/dev/null || echo none; yes | head -1").await;
    assert_eq!(output.text, "none\ny\n");
}

#[tokio::test]
async fn output_is_what_a_terminal_would_show() {
    let line =
        r"printf '\rFetching %s' $(seq 30000); head -c 40000 /dev/zero; printf '\n\033[31mbroken\033[0m\n'";
    assert_eq!(Project::new().bash(line).await.text, "Fetching 30000\nbroken\n");
}

#[tokio::test]
async fn no_editor_opens_unless_the_line_names_one() {
    let project = Project::new();
    let setup = "git init -q && git config user.name a && git config user.email a@b && git commit -qm a --allow-empty \
        && git config sequence.editor 'touch opened' && git config core.editor 'touch opened'";
    let output = project
        .bash(&format!("{setup} && git rebase -qi --root && git commit -q --amend --allow-empty"))
        .await;
    assert_eq!(output.metadata["exit"], 0, "{}", output.text);
    assert_eq!(project.bash("${VISUAL:-$EDITOR} file").await.metadata["exit"], 0);
    assert!(!project.path("opened").exists());
    project.bash("git -c sequence.editor='touch named' rebase -qi --root").await;
    assert!(project.path("named").exists());
}

#[tokio::test]
async fn no_pager_opens() {
    let output = Project::new().bash("git -c core.pager=less var GIT_PAGER; echo $PAGER").await;
    assert_eq!(output.text, "cat\ncat\n");
}

#[tokio::test]
async fn a_command_runs_in_its_workdir_or_says_why_not() {
    let mut project = Project::new();
    project.write("sub/f", "");
    assert_eq!(project.ok("bash", json!({ "command": "ls", "workdir": "sub" })).await.text, "f\n");
    assert_has(&project.error("bash", json!({ "command": "ls", "workdir": "no" })).await, "no such folder");
    assert_has(&project.error("bash", json!({ "command": "#".repeat(200_000) })).await, "120,000 bytes");
    project.tools.shell = Some(project.path("absent"));
    assert_has(&project.error("bash", json!({ "command": "ls" })).await, "Cannot run the shell");
}

#[tokio::test]
async fn a_timeout_stops_the_command() {
    let output = Project::new().ok("bash", json!({ "command": "sleep 300", "timeout": 50 })).await;
    assert_has(&output.text, "Timed out after 50 ms");
    assert!(output.metadata["exit"].is_null());
}

#[tokio::test]
async fn a_cancel_keeps_the_output_and_ends_every_descendant() {
    let project = Project::new();
    let cancel = CancellationToken::new();
    let once_ready = |output: &str| {
        if output.ends_with("ready\n") {
            cancel.cancel();
        }
    };
    let prepared = project.line(&format!("{JOBS}; echo ready; wait")).await;
    let Err(ToolError::Interrupted(text)) = prepared.run(cancel.clone(), &once_ready).await else { panic!() };
    assert_has(&text, "ready\n\n[Interrupted");
    wait_until("the jobs end", || !text.lines().take(3).any(is_running)).await;
}

#[tokio::test]
async fn a_background_job_that_holds_the_pipe_goes_on_without_holding_up_the_call() {
    let project = Project::new();
    let job = "(until [ -e go ]; do sleep 0.05; done; seq 100000 && touch done) & echo started";
    assert_eq!(project.bash(job).await.text, "started\n");
    project.write("go", "");
    wait_until("the job finishes", || project.path("done").exists()).await;
}

/// Runs itself as a second process, which plays counsel.
#[tokio::test]
async fn nothing_outlives_a_killed_process() {
    const ROLE: &str = "COUNSEL_TEST_VICTIM";
    if env::var_os(ROLE).is_some() {
        // The project is dropped here, since this process gets no chance to later.
        let pids = Project::new().bash(JOBS).await.text;
        println!("\njobs {}", pids.replace('\n', " "));
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let mut victim = Command::new(env::current_exe().unwrap());
    victim.args(["nothing_outlives_a_killed_process", "--nocapture"]).env(ROLE, "1");
    let mut victim = victim.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(victim.stdout.take().unwrap()).lines().map_while(Result::ok);
    let jobs = lines.find(|line| line.starts_with("jobs ")).unwrap();
    let running = || jobs.split_whitespace().skip(1).filter(|pid| is_running(pid)).count();
    assert_eq!(running(), 3);
    victim.kill().unwrap();
    victim.wait().unwrap();
    wait_until("the jobs end", || running() == 0).await;
}

#[tokio::test]
async fn long_output_keeps_both_ends_and_is_saved_privately() {
    let project = Project::new();
    let old = project.write("../spill/tool_old", "");
    fs::File::open(&old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let output = project.bash("seq 100000").await;
    assert!(output.text.starts_with("1\n2\n") && output.text.ends_with("\n99999\n100000\n"));
    assert_has(&output.text, "\n500\n\n[Output truncated");
    assert_has(&output.text, "]\n\n98501\n");
    let saved = output.metadata["outputPath"].as_str().unwrap();
    assert_eq!(fs::read_to_string(saved).unwrap().lines().count(), 100_000);
    assert_eq!(fs::metadata(saved).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!old.exists());
    let read = project.prepare("read", json!({ "filePath": saved })).await.unwrap();
    assert!(super::needed(&read, "external_directory").is_empty());
}

#[tokio::test]
async fn a_flood_fills_a_file_of_limited_size() {
    let output = Project::new().bash("head -c 40000000 /dev/zero | tr '\\0' x; echo end").await;
    assert_has(&output.text, "the first 33554432 bytes");
    assert!(output.text.len() < 52_000 && output.text.ends_with("xend\n"));
}

#[test]
fn text_is_cut_between_characters_even_if_it_cannot_be_saved() {
    let project = Project::new();
    project.write("../spill", "a file in the way");
    let bounded = project.tools.bound(&"語".repeat(100_000));
    assert_has(&bounded.text, "could not be saved");
    assert!(bounded.truncated && !bounded.text.contains('\u{FFFD}'));
    assert_eq!(project.tools.bound("short").text, "short");
}
