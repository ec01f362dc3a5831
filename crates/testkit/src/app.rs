//! The binary in a world of its own.

use std::ffi::OsStr;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::json::{list, merge, text};
use crate::models::price;
use crate::{
    Invocation, KEY, LARGE, Output, PROXIED, Process, Provider, REASONER, SMALL, SONNET, Terminal, wire_id,
};

const FIRST_COMMIT: &str =
    "git init -qb main --template= && mkdir .git/info && git add . && git commit -qm Start";
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n";

/// A scratch home, a git project that holds `calc.py`, and a user config whose providers are all one scripted
/// [`Provider`], to which this dereferences. Of the caller's environment the binary sees only `PATH`.
pub struct App {
    pub provider: Provider,
    pub home: PathBuf,
    pub project: PathBuf,
    binary: PathBuf,
    root: TempDir,
}

impl Deref for App {
    type Target = Provider;

    fn deref(&self) -> &Provider {
        &self.provider
    }
}

impl App {
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let temporary = std::env::temp_dir().canonicalize().expect("a temporary folder");
        let root = TempDir::with_prefix_in("counsel-", temporary).expect("a scratch folder");
        let home = root.path().join("home");
        let project = root.path().join("project");
        let app = Self { provider: Provider::start(), home, project, binary: binary.into(), root };
        fs::create_dir(app.temporary()).expect("a scratch folder");
        app.write(app.home.join(".gitconfig"), GIT_CONFIG);
        app.write("calc.py", "def add(a, b):\n    return a - b\n");
        app.sh(FIRST_COMMIT);
        app.configure_user(json!({}));
        app
    }

    /// The binary's `TMPDIR`.
    pub fn temporary(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    pub fn user_config(&self) -> PathBuf {
        self.home.join(".config/opencode/opencode.jsonc")
    }

    /// Where counsel keeps its store.
    pub fn data(&self) -> PathBuf {
        self.home.join(".local/share/counsel")
    }

    /// Writes the user's config: the usual one with `changes` merged in. A null removes a key.
    pub fn configure_user(&self, changes: Value) {
        let provider = |npm: &str, url: String, models: &[&str]| {
            let models = models.iter().map(|model| {
                let (input, output) = price(wire_id(model)).unwrap_or_default();
                let limit = json!({ "context": 200_000, "output": 8192 });
                (wire_id(model), json!({ "cost": { "input": input, "output": output }, "limit": limit }))
            });
            json!({ "npm": npm, "options": { "baseURL": url, "apiKey": KEY }, "models": Value::from_iter(models) })
        };
        let mut config = json!({
            "model": SONNET,
            "provider": {
                "anthropic": { "options": { "baseURL": self.url(), "apiKey": KEY, "nativeAdvisor": true } },
                "proxy": provider("@ai-sdk/anthropic", self.plain_url(), &[PROXIED]),
                "local": provider("@ai-sdk/openai-compatible", self.url(), &[SMALL, LARGE]),
                "remote": provider("@ai-sdk/openai", self.url(), &[REASONER]),
            },
        });
        merge(&mut config, changes);
        self.write(self.user_config(), format!("{config:#}\n"));
    }

    /// Writes the project's `opencode.jsonc`.
    pub fn configure(&self, config: Value) {
        self.write("opencode.jsonc", format!("{config:#}\n"));
    }

    /// Writes a project config that holds only the advisor of the `build` agent.
    pub fn advise(&self, advisor: Value) {
        self.configure(json!({ "agent": { "build": { "advisor": advisor } } }));
    }

    /// A path in the project. An absolute one stays as it is, here and in the methods below.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        let folder = path.parent().expect("a file has a folder");
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, content)).expect("the file is written");
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).exists()
    }

    /// Runs a shell line in the project, and returns what it printed. It must succeed.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        self.program("sh", ["-c", line]).output().ok().stdout
    }

    /// Any program in the binary's folder and environment.
    pub fn program(
        &self,
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Invocation {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.project).stdin(Stdio::null()).env_clear();
        command.env("HOME", &self.home).env("TMPDIR", self.temporary()).env("LANG", "C.UTF-8");
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        Invocation::new(command)
    }

    /// The binary with these arguments, not yet started.
    pub fn command(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Invocation {
        self.program(&self.binary, args)
    }

    /// Runs the binary to its end.
    #[track_caller]
    pub fn counsel(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Output {
        self.command(args).output()
    }

    /// `counsel run PROMPT`
    #[track_caller]
    pub fn run(&self, prompt: &str) -> Output {
        self.counsel(["run", prompt])
    }

    /// `counsel run --continue PROMPT`
    #[track_caller]
    pub fn resume(&self, prompt: &str) -> Output {
        self.counsel(["run", "--continue", prompt])
    }

    pub fn spawn(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Process {
        self.command(args).spawn()
    }

    /// Starts the binary on a terminal of 30 rows and 100 columns.
    pub fn terminal(&self, args: &[&str]) -> Terminal {
        self.command(args).terminal(30, 100)
    }

    /// The ids of the project's root sessions, newest first.
    #[track_caller]
    pub fn sessions(&self) -> Vec<String> {
        let listed = self.counsel(["session", "list", "--format", "json"]).ok().json();
        list(&listed).iter().map(|session| text(&session["id"]).to_owned()).collect()
    }

    /// The id of the newest session.
    #[track_caller]
    pub fn session(&self) -> String {
        self.sessions().into_iter().next().expect("there is no session")
    }

    #[track_caller]
    pub fn export_of(&self, session: &str) -> Value {
        self.counsel(["export", session]).ok().json()
    }

    /// The export of the newest session, which the next three methods read too.
    #[track_caller]
    pub fn export(&self) -> Value {
        self.export_of(&self.session())
    }

    /// The `info` of each assistant message.
    #[track_caller]
    pub fn assistant_messages(&self) -> Vec<Value> {
        let export = self.export();
        let infos = list(&export["messages"]).iter().map(|message| &message["info"]);
        infos.filter(|info| info["role"] == "assistant").cloned().collect()
    }

    #[track_caller]
    pub fn tool_parts(&self, tool: &str) -> Vec<Value> {
        let export = self.export();
        let parts = list(&export["messages"]).iter().flat_map(|message| list(&message["parts"]));
        parts.filter(|part| part["tool"] == tool).cloned().collect()
    }

    #[track_caller]
    pub fn assert_cost(&self, dollars: f64) {
        let cost = self.export()["info"]["cost"].as_f64().expect("the export has a cost");
        assert!((cost - dollars).abs() < 1e-9, "the session cost ${cost} in place of ${dollars}");
    }

    /// The project's consultations, oldest first.
    #[track_caller]
    pub fn record(&self) -> Vec<Value> {
        list(&self.counsel(["advisor", "log", "--format", "json"]).ok().json()).to_vec()
    }

    /// For each consultation, the values of `fields` joined by spaces, such as `guidance completed null`.
    #[track_caller]
    pub fn recorded(&self, fields: &[&str]) -> Vec<String> {
        let word = |value: &Value| match value.as_str() {
            Some(text) => text.to_owned(),
            None => value.to_string(),
        };
        let line =
            |entry: &Value| fields.iter().map(|field| word(&entry[field])).collect::<Vec<_>>().join(" ");
        self.record().iter().map(line).collect()
    }
}
