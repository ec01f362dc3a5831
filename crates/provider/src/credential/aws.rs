//! AWS credentials: from variables, a profile's files, or a program that gives short-lived ones.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use jiff::Timestamp;
use secrecy::SecretString;
use serde::Deserialize;
use tokio::process::Command;

use super::lease::Leases;
use crate::{Error, ErrorKind, files};

const PATIENCE: Duration = Duration::from_secs(60);
/// These lead AWS's own program to a container's metadata service.
const CONTAINER_VARIABLES: [&str; 2] =
    ["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];

#[derive(Clone, Debug)]
pub struct Keys {
    pub id: String,
    pub secret: SecretString,
    pub session: Option<SecretString>,
}

#[derive(Clone, Debug)]
pub enum Source {
    Variables(Keys),
    Profile(Profile),
}

#[derive(Clone, Debug)]
pub struct Profile {
    /// `None` is the default profile, and whatever else AWS's own program would use in its place.
    pub name: Option<String>,
    pub credentials_file: PathBuf,
    pub config_file: PathBuf,
    /// The user allows the machine's metadata service to be asked.
    pub metadata_service: bool,
}

/// What a credential process prints.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Printed {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<String>,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variables(_) => f.write_str("AWS_ACCESS_KEY_ID"),
            Self::Profile(profile) => write!(f, "the AWS profile {:?}", profile.name()),
        }
    }
}

impl Source {
    /// The files are read each time, since other programs renew the keys in them.
    pub(super) async fn keys(&self, leases: &Leases<Keys>, renew: bool) -> Result<Keys, Error> {
        let profile = match self {
            Self::Variables(keys) => return Ok(keys.clone()),
            Self::Profile(profile) => profile,
        };
        let settings = profile.settings();
        // The keys beside a role are only the way to it.
        if !settings.contains_key("role_arn")
            && let Some(id) = settings.get("aws_access_key_id")
            && let Some(secret) = settings.get("aws_secret_access_key")
        {
            let session = settings.get("aws_session_token").map(|token| token.as_str().into());
            return Ok(Keys { id: id.clone(), secret: secret.as_str().into(), session });
        }
        let process = settings.get("credential_process").filter(|_| !settings.contains_key("role_arn"));
        leases.get(self.to_string(), renew, profile.ask_program(process)).await
    }
}

impl Profile {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("default")
    }

    /// Whether the files say how to get its credentials, and not only a region.
    pub fn has_credentials(&self) -> bool {
        let ways = [
            "aws_access_key_id",
            "credential_process",
            "role_arn",
            "sso_session",
            "sso_start_url",
            "login_session",
        ];
        let settings = self.settings();
        ways.iter().any(|way| settings.contains_key(*way))
    }

    fn settings(&self) -> HashMap<String, String> {
        let read = |file| files::read_text(file).unwrap_or_default();
        let mut settings = section(&read(&self.config_file), self.name());
        settings.extend(section(&read(&self.credentials_file), self.name()));
        settings
    }

    /// Runs the profile's own `process`, or else AWS's program, which knows single sign-on and roles.
    async fn ask_program(&self, process: Option<&String>) -> Result<(Keys, i64), Error> {
        let mut command = Command::new(if process.is_some() { "sh" } else { "aws" });
        let called = if let Some(line) = process {
            command.arg("-c").arg(line);
            "its credential_process"
        } else {
            command.args(["configure", "export-credentials", "--format", "process"]);
            command.args(self.name.iter().map(|name| format!("--profile={name}")));
            "`aws configure export-credentials`"
        };
        if !self.metadata_service {
            command.env("AWS_EC2_METADATA_DISABLED", "true");
            for variable in CONTAINER_VARIABLES {
                command.env_remove(variable);
            }
        }
        let failed = |cause: String| {
            let message = format!(
                "has no credentials for the AWS profile {name:?}: {called} {cause}. Renew the login, as with \
                 `aws sso login --profile {name}`, or set the provider's options.profile",
                name = self.name()
            );
            Error::new(ErrorKind::Auth, message)
        };
        let running = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let ended = tokio::time::timeout(PATIENCE, running).await;
        let ended = ended.map_err(|_| failed(format!("did not end in {PATIENCE:?}")))?;
        let output = ended.map_err(|error| failed(format!("could not be started ({error})")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(failed(format!(
                "failed ({:.200})",
                said.trim().lines().last().unwrap_or("with no message")
            )));
        }
        // A parser's error could quote a secret.
        let printed: Printed =
            serde_json::from_slice(&output.stdout).map_err(|_| failed("printed no credentials".into()))?;
        let expires =
            printed.expiration.and_then(|time| time.parse::<Timestamp>().ok()).unwrap_or(Timestamp::MAX);
        let keys = Keys {
            id: printed.access_key_id,
            secret: printed.secret_access_key.into(),
            session: printed.session_token.map(Into::into),
        };
        Ok((keys, expires.as_second()))
    }
}

/// The settings under `[name]` or `[profile name]`.
fn section(text: &str, name: &str) -> HashMap<String, String> {
    let mut settings = HashMap::new();
    let mut inside = false;
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let heading = heading.trim();
            inside = heading.strip_prefix("profile ").unwrap_or(heading).trim().trim_matches('"') == name;
        } else if inside
            && let Some((key, value)) = line.split_once('=')
            && !value.trim().is_empty()
        {
            settings.insert(key.trim().to_ascii_lowercase(), value.trim().to_owned());
        }
    }
    settings
}
