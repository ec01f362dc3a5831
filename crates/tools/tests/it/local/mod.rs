//! The built-in tools, on real files and processes.

mod arguments;
mod editing;
mod formatting;
mod fuzz;
mod gate;
mod jobs;
mod odd_files;
mod patching;
mod permissions;
mod reading;
mod running;
#[cfg(target_os = "linux")]
mod sandbox;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use counsel_tools::{Output, Prepared, ToolError, Toolbox, uses_patch};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

/// A project folder with another folder beside it, and a session's memory of what it has read.
struct Project {
    _folder: TempDir,
    tools: Toolbox,
    seen: Mutex<HashMap<String, String>>,
}

impl Project {
    fn new() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let root = folder.path().join("project");
        for name in ["project", "outside"] {
            fs::create_dir(folder.path().join(name)).expect("a new folder");
        }
        let tools = Toolbox::new(&root, &root, &folder.path().join("spill"));
        Self { _folder: folder, tools, seen: Mutex::default() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.tools.root.join(name)
    }

    fn outside(&self) -> PathBuf {
        self.tools.root.with_file_name("outside")
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(&path, content).expect("a file");
        path
    }

    fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(name)).expect("a symlink");
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect("the file")
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).expect("UTF-8")
    }

    async fn prepare(&self, tool: &str, input: Value) -> Result<Prepared, ToolError> {
        self.tools.prepare(tool, &input, &|path| self.seen.lock().expect("the lock").get(path).cloned()).await
    }

    async fn line(&self, command: &str) -> Prepared {
        self.prepare("bash", json!({ "command": command })).await.expect("a prepared line")
    }

    async fn call(&self, tool: &str, input: Value) -> Result<Output, ToolError> {
        let output = run(self.prepare(tool, input).await?).await?;
        let seen = output.seen.iter().map(|file| (file.path.clone(), file.stamp.clone()));
        self.seen.lock().expect("the lock").extend(seen);
        Ok(output)
    }

    async fn ok(&self, tool: &str, input: Value) -> Output {
        self.call(tool, input).await.expect("the call succeeds")
    }

    async fn error(&self, tool: &str, input: Value) -> String {
        self.call(tool, input).await.expect_err("the call fails").to_string()
    }

    async fn bash(&self, command: &str) -> Output {
        self.ok("bash", json!({ "command": command })).await
    }
}

async fn run(prepared: Prepared) -> Result<Output, ToolError> {
    prepared.run(CancellationToken::new(), &|_| {}).await
}

async fn wait_until(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..1200 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("gave up waiting until {what}");
}

/// The patterns for which a call needs `permission`.
fn needed(prepared: &Prepared, permission: &str) -> Vec<String> {
    let needs = prepared.needs.iter().filter(|need| need.permission == permission);
    needs.flat_map(|need| need.patterns.clone()).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}

#[test]
fn the_specs_are_small_and_free_of_noise() {
    let specs = |patch| Project::new().tools.specs(patch);
    let names = |patch| specs(patch).into_iter().map(|spec| spec.name).collect::<Vec<_>>();
    assert_eq!(names(false), ["bash", "read", "glob", "grep", "edit", "write", "job"]);
    assert_eq!(names(true), ["bash", "read", "glob", "grep", "apply_patch", "job"]);
    let text = serde_json::to_string(&specs(false)).unwrap();
    assert!(text.len() < 4096, "{} bytes", text.len());
    for noise in ["$schema", "\"title\"", "\"format\"", "null", "minimum"] {
        assert!(!text.contains(noise), "{noise} in {text}");
    }
    assert_eq!(specs(false)[4].parameters["required"], json!(["filePath", "oldString", "newString"]));
    assert_eq!(["gpt-5.5", "gpt-4.1", "gpt-oss-120b", "claude"].map(uses_patch), [true, false, false, false]);
}

#[tokio::test]
async fn wrong_arguments_are_named_and_extra_ones_ignored() {
    let project = Project::new();
    assert_has(&project.error("read", json!({ "path": "a" })).await, "missing field `filePath`");
    assert_has(&project.error("bash", json!({ "command": "ls", "timeout": "soon" })).await, "`timeout`");
    let input = json!({ "command": "echo hi", "description": "Greets", "timeout": null });
    assert_eq!(project.ok("bash", input).await.text, "hi\n");
}
