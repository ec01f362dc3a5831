use std::fs;
use std::path::{Path, PathBuf};

use counsel_config::{Action, Config, ConfigError, Environment, permission};
use serde_json::Value;
use tempfile::TempDir;

pub const USER: &str = "home/.config/opencode/opencode.json";
pub const PROJECT: &str = "project/opencode.json";

/// A folder with `home`, and the git project `project`. Paths are relative to it.
pub struct Setup {
    _folder: TempDir,
    top: PathBuf,
    pub environment: Environment,
}

impl Setup {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("project/.git")).unwrap();
        let managed = top.join("managed").display().to_string();
        let environment =
            Environment::new(top.join("home"), []).with("OPENCODE_TEST_MANAGED_CONFIG_DIR", &managed);
        Self { _folder: folder, top, environment }
    }

    pub fn with(user: Value, project: Value) -> Self {
        let setup = Self::new();
        setup.write(USER, format!("{user:#}"));
        setup.write(PROJECT, format!("{project:#}"));
        setup
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.environment = self.environment.clone().with(name, value);
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.top.join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn link(&self, name: &str, target: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(name)).unwrap();
    }

    pub fn load_in(&self, directory: &str, trust: bool) -> Result<Config, ConfigError> {
        counsel_config::load(&self.environment, &self.path(directory), trust)
    }

    pub fn load(&self) -> Config {
        self.load_in("project", false).unwrap()
    }

    pub fn trusted(&self) -> Config {
        self.load_in("project", true).unwrap()
    }

    pub fn error(&self) -> String {
        self.load_in("project", true).unwrap_err().to_string()
    }
}

pub fn action(config: &Config, agent: &str, permission: &str, pattern: &str) -> Action {
    permission::evaluate(&config.agents[agent].rules, permission, pattern)
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
