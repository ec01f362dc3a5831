//! Adds counsel to a host's settings for the user, and takes it out again.
//!
//! Every file is read and edited before any is written, so settings that do not parse change nothing.

mod addition;
mod document;
mod json;
mod toml;

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use counsel_config::edit::replace_private;
use counsel_config::{ConfigError, Environment};

pub use self::addition::Launch;
use self::addition::{Addition, SettingsFile};
use self::document::Document;
use self::json::Json;
use self::toml::Toml;
use crate::host::Host;

const BOM: &str = "\u{feff}";

/// What an install or an uninstall would do. Nothing is written until [`Plan::apply`].
pub struct Plan {
    pub changes: Vec<Change>,
    receipt: PathBuf,
    /// For an install, what the user had before it.
    users_own: Option<UsersOwn>,
}

pub struct Change {
    pub path: PathBuf,
    /// What is added or removed, in words.
    pub things: Vec<String>,
    /// Absent if the file goes.
    text: Option<String>,
}

/// The files, objects, lists and permissions that were there before the install, and so stay after it.
type UsersOwn = BTreeSet<String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Absent,
    /// Some of what `install` adds is missing or outdated.
    Partial,
    Whole,
}

struct Opened {
    file: SettingsFile,
    /// Absent if there is no file.
    original: Option<String>,
    document: Box<dyn Document>,
}

pub fn install(host: Host, environment: &Environment, launch: &Launch) -> Result<Plan, ConfigError> {
    let files = open(host, environment, launch)?;
    let receipt = receipt(host, environment);
    let users_own = if is_installed(&files) {
        read_receipt(&receipt)
    } else {
        files.iter().flat_map(Opened::users_own).collect()
    };
    let mut changes = Vec::new();
    for mut opened in files {
        let mut things = Vec::new();
        for addition in &opened.file.additions {
            let before = opened.document.text();
            opened.document.add(addition).map_err(|why| left_alone(&opened.file.path, why))?;
            if opened.document.text() != before {
                things.push(addition.describe());
            }
        }
        changes.extend(opened.into_change(things, false));
    }
    Ok(Plan { changes, receipt, users_own: Some(users_own) })
}

pub fn uninstall(host: Host, environment: &Environment, launch: &Launch) -> Result<Plan, ConfigError> {
    let mut files = open(host, environment, launch)?;
    let receipt = receipt(host, environment);
    let users_own = read_receipt(&receipt);
    if !is_installed(&files) {
        files.clear();
    }
    let mut changes = Vec::new();
    for mut opened in files {
        let path = &opened.file.path;
        let mut things = Vec::new();
        for addition in &opened.file.additions {
            if !opened.document.holds(addition) || users_own.contains(&mark(path, &addition.describe())) {
                continue;
            }
            opened.document.remove(addition);
            things.push(addition.describe());
            for keys in
                holders(addition).iter().filter(|keys| !users_own.contains(&mark(path, &keys.join("."))))
            {
                opened.document.prune(keys);
            }
        }
        let is_blank = opened
            .document
            .text()
            .chars()
            .all(|character| character.is_whitespace() || "{}".contains(character));
        let goes = is_blank && !users_own.contains(&mark(path, "")) && !path.is_symlink();
        changes.extend(opened.into_change(things, goes));
    }
    Ok(Plan { changes, receipt, users_own: None })
}

pub fn presence(host: Host, environment: &Environment, launch: &Launch) -> Result<Presence, ConfigError> {
    if !is_installed(&open(host, environment, launch)?) {
        return Ok(Presence::Absent);
    }
    Ok(if install(host, environment, launch)?.changes.is_empty() {
        Presence::Whole
    } else {
        Presence::Partial
    })
}

impl Plan {
    pub fn apply(&self) -> Result<(), ConfigError> {
        if let Some(users_own) = &self.users_own
            && !self.changes.is_empty()
        {
            replace_private(
                &self.receipt,
                &users_own.iter().map(|line| format!("{line}\n")).collect::<String>(),
            )?;
        }
        for Change { path, text, .. } in &self.changes {
            match text {
                Some(text) => replace_private(path, text)?,
                None => fs::remove_file(path)
                    .map_err(|cause| left_alone(path, format!("it cannot be removed: {cause}")))?,
            }
        }
        if self.users_own.is_none() {
            fs::remove_file(&self.receipt).ok();
        }
        Ok(())
    }
}

impl Opened {
    fn users_own(&self) -> Vec<String> {
        let path = &self.file.path;
        let mut marks = Vec::new();
        if self.original.is_some() {
            marks.push(mark(path, ""));
        }
        for addition in &self.file.additions {
            if self.document.holds(addition) {
                marks.push(mark(path, &addition.describe()));
            }
            let present = holders(addition).into_iter().filter(|keys| self.document.has(keys));
            marks.extend(present.map(|keys| mark(path, &keys.join("."))));
        }
        marks
    }

    fn into_change(self, things: Vec<String>, goes: bool) -> Option<Change> {
        if things.is_empty() {
            return None;
        }
        let bom = if self.original.is_some_and(|text| text.starts_with(BOM)) { BOM } else { "" };
        let text = if goes { None } else { Some(format!("{bom}{}", self.document.text())) };
        Some(Change { path: self.file.path, things, text })
    }
}

fn open(host: Host, environment: &Environment, launch: &Launch) -> Result<Vec<Opened>, ConfigError> {
    let mut opened = Vec::new();
    for file in addition::files(host, environment, launch) {
        let original = match fs::read_to_string(&file.path) {
            Ok(text) => Some(text),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(left_alone(&file.path, format!("it cannot be read: {error}"))),
        };
        let text = original.as_deref().unwrap_or_default().trim_start_matches(BOM);
        let document = parse(&file.path, text).map_err(|why| left_alone(&file.path, why))?;
        opened.push(Opened { file, original, document });
    }
    Ok(opened)
}

fn parse(path: &Path, text: &str) -> Result<Box<dyn Document>, String> {
    if path.extension().is_some_and(|extension| extension == "toml") {
        Ok(Box::new(Toml::parse(text)?))
    } else {
        Ok(Box::new(Json::parse(text)?))
    }
}

/// A permission alone may be the user's own.
fn is_installed(files: &[Opened]) -> bool {
    files.iter().any(|opened| {
        let mut own =
            opened.file.additions.iter().filter(|addition| !matches!(addition, Addition::Allowed(_)));
        own.any(|addition| opened.document.holds(addition))
    })
}

/// The keys of what holds an addition, innermost first.
fn holders(addition: &Addition) -> Vec<Vec<&'static str>> {
    let keys = addition.holder();
    (1..=keys.len()).rev().map(|depth| keys[..depth].to_vec()).collect()
}

fn mark(path: &Path, thing: &str) -> String {
    format!("{}#{thing}", path.display())
}

fn receipt(host: Host, environment: &Environment) -> PathBuf {
    environment.data_dir().join("hosts").join(host.id())
}

fn read_receipt(path: &Path) -> UsersOwn {
    fs::read_to_string(path).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn left_alone(path: &Path, why: String) -> ConfigError {
    let hint = "the file is left as it is; correct it, and run the command again".to_owned();
    ConfigError { place: path.display().to_string(), message: why, hint }
}
