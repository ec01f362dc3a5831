//! The variables and folders that config depends on, captured once so that loading is a function of them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub struct Environment {
    variables: Arc<BTreeMap<String, String>>,
    home: Arc<Path>,
    /// Stands in for the data folder, for all but keys.
    data_apart: Option<PathBuf>,
}

impl Environment {
    /// Variables that are not Unicode are left out.
    pub fn from_process() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self::new(std::env::home_dir().unwrap_or_else(|| PathBuf::from("/")), variables)
    }

    /// An environment that has this home and these variables, and nothing of the process's.
    pub fn new(home: impl Into<PathBuf>, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self {
            variables: Arc::new(variables.into_iter().collect()),
            home: home.into().into(),
            data_apart: None,
        }
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: &str) -> Self {
        Arc::make_mut(&mut self.variables).insert(name.into(), value.into());
        self
    }

    /// The same user with the same keys, whose sessions and temporary files go into `folder`.
    pub(crate) fn apart(&self, folder: &Path) -> Self {
        let apart = Self { data_apart: Some(folder.join("data")), ..self.clone() };
        apart.with("TMPDIR", &folder.to_string_lossy())
    }

    /// A variable that is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Whether a variable is `1` or `true`.
    pub fn flag(&self, name: &str) -> bool {
        self.var(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The user's config, shared with OpenCode: `~/.config/opencode`.
    pub fn config_dir(&self) -> PathBuf {
        self.xdg("XDG_CONFIG_HOME", ".config").join("opencode")
    }

    /// counsel's own data: `~/.local/share/counsel`.
    pub fn data_dir(&self) -> PathBuf {
        self.data_apart.clone().unwrap_or_else(|| self.keys_dir())
    }

    /// The data folder that holds the user's keys, also in a trial.
    pub fn keys_dir(&self) -> PathBuf {
        self.xdg("XDG_DATA_HOME", ".local/share").join("counsel")
    }

    /// OpenCode's data, which is only ever read: `~/.local/share/opencode`.
    pub fn opencode_data_dir(&self) -> PathBuf {
        self.xdg("XDG_DATA_HOME", ".local/share").join("opencode")
    }

    /// Claude Code's own folder: `~/.claude`.
    pub fn claude_dir(&self) -> PathBuf {
        match self.var("CLAUDE_CONFIG_DIR") {
            Some(folder) => folder.into(),
            None => self.home.join(".claude"),
        }
    }

    /// `~/.cache/counsel`.
    pub fn cache_dir(&self) -> PathBuf {
        self.xdg("XDG_CACHE_HOME", ".cache").join("counsel")
    }

    /// `~/.local/state/counsel`.
    pub fn state_dir(&self) -> PathBuf {
        self.xdg("XDG_STATE_HOME", ".local/state").join("counsel")
    }

    /// Where long tool output is kept. Tools reach it without the `external_directory` question.
    pub fn tool_output_dir(&self) -> PathBuf {
        self.data_dir().join("tool-output")
    }

    /// The temporary folder that agents may use without asking.
    pub fn scratch_dir(&self) -> PathBuf {
        // Anyone can make it a link, so only the folder that holds it is resolved.
        crate::files::resolved(&self.temp_dir()).join("opencode")
    }

    /// The system's temporary folder.
    pub fn temp_dir(&self) -> PathBuf {
        self.var("TMPDIR").unwrap_or("/tmp").into()
    }

    /// Config that an administrator sets for every user.
    pub fn managed_dir(&self) -> PathBuf {
        self.var("OPENCODE_TEST_MANAGED_CONFIG_DIR").unwrap_or("/etc/opencode").into()
    }

    /// A path as config files write it: `~/` is the home, and a relative one starts at `base`.
    pub fn path_from(&self, base: &Path, path: &str) -> PathBuf {
        if path == "~" {
            return self.home.to_path_buf();
        }
        match path.strip_prefix("~/") {
            Some(rest) => self.home.join(rest),
            None => base.join(path),
        }
    }

    /// The XDG specification has a relative path ignored.
    fn xdg(&self, name: &str, default: &str) -> PathBuf {
        match self.var(name) {
            Some(path) if Path::new(path).is_absolute() => path.into(),
            _ => self.home.join(default),
        }
    }
}

/// Leaves out the variables, since they hold keys.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").field("home", &self.home).finish_non_exhaustive()
    }
}
