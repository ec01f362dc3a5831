//! The sandbox against the real kernel, at both of Linux's levels. A machine that lacks a level fails its tests,
//! and the failure says what is missing.

mod file_tools;
mod limits;
mod settings;

use std::path::PathBuf;
use std::sync::Arc;

use counsel_tools::sandbox::{Enclosure, Level, Policy, Sandbox};

use super::Project;

const SECRET: &str = "made-up-secret";
const COMMIT: &str = "git -c user.name=a -c user.email=a@b commit -q";

/// A repository in a sandbox, with a home beside it.
struct Confined {
    project: Project,
    policy: Policy,
    enclosure: Arc<Enclosure>,
    has_namespaces: bool,
}

impl std::ops::Deref for Confined {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

async fn each_level() -> [Confined; 2] {
    [Confined::new(true).await, Confined::new(false).await]
}

impl Confined {
    async fn new(has_namespaces: bool) -> Self {
        let enclosure = if has_namespaces { Enclosure::default() } else { Enclosure::without_namespaces() };
        match enclosure.level() {
            Err(unavailable) => panic!("this machine cannot run the test: {}", unavailable.cause),
            Ok(Level::Landlock { because, .. }) if has_namespaces => {
                panic!("this machine cannot run the test, which needs user namespaces: {because}")
            }
            Ok(_) => {}
        }
        let project = Project::new();
        project.write("a.txt", "a\n");
        project.write("../outside/notes", "plain notes\n");
        project.write("../outside/.ssh/id_test", SECRET);
        project.write("../outside/.netrc", SECRET);
        let made = project.bash(&format!("git init -qb main && git add . && {COMMIT} -m first")).await;
        assert_eq!(made.metadata["exit"], 0, "{}", made.text);
        let mut policy = Policy::new(&project.tools.root, &project.outside(), &|_| None);
        policy.guard = vec![project.path("counsel.json"), project.path(".opencode/agent")];
        let mut confined = Self { project, policy, enclosure: Arc::new(enclosure), has_namespaces };
        confined.change(|_| {});
        confined
    }

    fn change(&mut self, change: impl FnOnce(&mut Policy)) {
        change(&mut self.policy);
        self.project.tools.sandbox = Some(Sandbox::new(self.policy.clone(), self.enclosure.clone()));
    }

    fn home(&self, name: &str) -> PathBuf {
        self.outside().join(name)
    }

    #[track_caller]
    fn require_landlock(&self, version: u32) {
        let level = self.enclosure.level().expect("a level");
        let (Level::Namespaces { landlock } | Level::Landlock { landlock, .. }) = level else { return };
        assert!(landlock >= version, "this machine cannot run the test, which needs Landlock {version}");
    }

    /// Gives what the line printed.
    async fn passes(&self, line: &str) -> String {
        let output = self.bash(line).await;
        assert_eq!(
            output.metadata["exit"], 0,
            "{line} (namespaces: {}): {}",
            self.has_namespaces, output.text
        );
        output.text
    }

    async fn fails(&self, line: &str) -> String {
        let output = self.bash(line).await;
        assert_ne!(
            output.metadata["exit"], 0,
            "{line} (namespaces: {}): {}",
            self.has_namespaces, output.text
        );
        output.text
    }

    /// Runs a line as the user would.
    async fn unconfined(&self, line: &str) -> String {
        let mut prepared = self.line(line).await;
        prepared.leave_sandbox();
        let output = super::run(prepared).await.expect("the line runs");
        assert_eq!(output.metadata["exit"], 0, "{line}: {}", output.text);
        output.text
    }
}
