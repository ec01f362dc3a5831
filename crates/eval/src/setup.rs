//! The ways of working that an evaluation compares, each as the config that selects it.

use std::path::{Path, PathBuf};

use counsel_api::{Error, Object, Result};
use counsel_config::trial::{self, Trial};
use counsel_config::{ADVISOR, AdvisorSettings, Config};
use counsel_engine::models;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::host::{Host, refused};

pub const BUILT_IN: [&str; 4] = ["alone", "advised", "verified", "strong"];

/// The two models that the built-in set-ups are made of, each as `provider/model`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub executor: String,
    pub advisor: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub name: String,
    /// The user's file that defines it, if it is not built in.
    pub file: Option<PathBuf>,
    /// It holds no provider, and so no key.
    pub config: Object,
    /// All that its file says.
    #[serde(skip)]
    text: String,
}

impl Pair {
    /// What is not given comes from the config. The advisor `off` means none.
    pub fn chosen(host: &Host, executor: Option<&str>, advisor: Option<&str>) -> Result<Self> {
        let config = host.config()?;
        let agent = config.agent(&config.default_agent);
        let executor = match executor.or(agent.and_then(|agent| agent.model.as_deref())) {
            Some(name) => name.trim().to_owned(),
            None => models::default_model(&config)?.to_string(),
        };
        let guide = agent.and_then(|agent| Some(&agent.advisor.as_ref()?.model));
        let configured = guide.or(config.agent(ADVISOR).and_then(|advisor| advisor.model.as_ref()));
        let advisor = match advisor.map(str::trim) {
            Some(off) if off.eq_ignore_ascii_case("off") => None,
            Some(name) => Some(AdvisorSettings::with_model(name).model),
            None => configured.cloned(),
        };
        Ok(Self { executor, advisor })
    }
}

impl Setup {
    /// A built-in set-up by its name, or else a config file by its path.
    pub fn named(name: &str, pair: &Pair) -> Result<Self> {
        let name = name.trim();
        let lower = name.to_ascii_lowercase();
        if BUILT_IN.contains(&lower.as_str()) {
            return Self::built_in(&lower, pair).ok_or_else(|| {
                Error::invalid(format!("the set-up `{lower}` needs an advisor"))
                    .with_hint("name one with --advisor PROVIDER/MODEL")
            });
        }
        if lower.ends_with(".jsonc") || lower.ends_with(".json") {
            return Self::from_file(Path::new(name), pair);
        }
        let hint = format!("choose from {}, or name a config file that ends in .jsonc", BUILT_IN.join(", "));
        Err(Error::invalid(format!("there is no set-up named `{name}`")).with_hint(hint))
    }

    /// `None` for an unknown name, and for a set-up whose advisor the pair lacks.
    pub fn built_in(name: &str, pair: &Pair) -> Option<Self> {
        let config = match (name, &pair.advisor) {
            ("alone", _) => json!({ "model": pair.executor }),
            ("advised", Some(advisor)) => json!({
                "model": pair.executor,
                "agent": { "build": { "advisor": { "model": advisor, "checkpoints": ["plan", "stuck"] } } },
            }),
            ("verified", Some(advisor)) => json!({
                "model": pair.executor,
                "agent": { "advisor": { "model": advisor } },
                "verify": { "review": true, "takeover": true },
            }),
            ("strong", Some(advisor)) => json!({ "model": advisor }),
            _ => return None,
        };
        Some(Self::of(name, config))
    }

    pub fn of(name: &str, config: Value) -> Self {
        let (text, config) = (config.to_string(), config.as_object().cloned().unwrap_or_default());
        Self { name: name.to_owned(), file: None, config, text }
    }

    fn from_file(path: &Path, pair: &Pair) -> Result<Self> {
        let unreadable = |cause| {
            Error::invalid(format!("cannot read the set-up {}: {cause}", path.display()))
                .with_hint("name a config file, relative to the working directory")
        };
        let text = crate::files::read_text(path).map_err(unreadable)?;
        let mut config = counsel_config::parse_jsonc(&text, &path.to_string_lossy()).map_err(refused)?;
        config.retain(|key, _| !["$schema", "provider", "providers", "mcp"].contains(&&*key.to_lowercase()));
        if !config.keys().any(|key| key.eq_ignore_ascii_case("model")) {
            config.insert("model".into(), pair.executor.clone().into());
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, file: Some(path.canonicalize().map_err(unreadable)?), config, text })
    }

    /// The config under which it works in `root`. What the engine stores goes into `scratch`.
    pub fn load(&self, host: &Host, root: &Path, scratch: &Path) -> Result<Config> {
        let source = self.file.as_deref().unwrap_or(Path::new(&self.name));
        let trial = Trial { root, scratch, source, text: &self.text };
        let mut config =
            trial::load(&host.environment, &host.project.directory, host.trust, &trial).map_err(refused)?;
        if config.model.is_none() {
            config.model = self.config.get("model").and_then(Value::as_str).map(str::to_owned);
        }
        Ok(config)
    }

    /// Whether its check is the task's own test command.
    pub fn checks_with_tests(&self) -> bool {
        self.file.is_none() && self.config.contains_key("verify")
    }
}
