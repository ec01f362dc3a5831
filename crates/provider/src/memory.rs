//! What one route has refused, kept in a file so that no later run meets the same refusal.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::digest::sha256_hex;
use crate::files;
use crate::rewrite::Rewrite;

/// Plans are upgraded and organisations verified, so a route is asked afresh after this long.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);

/// The default keeps nothing. A file that cannot be read or written costs one more refusal, and no more.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    file: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Lesson {
    /// In seconds since 1970.
    until: i64,
    refused: Refused,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Refused {
    Request(Rewrite),
    /// A native advisor, by its id on the wire.
    Advisor(String),
}

impl Memory {
    /// For one model at one address.
    pub fn new(folder: &Path, base_url: &Url, model: &str) -> Self {
        let route = sha256_hex(format!("{base_url} {model}").as_bytes());
        Self { file: Some(folder.join(format!("{route:.32}.json"))) }
    }

    pub fn refuses_advisor(&self, wire_id: &str) -> bool {
        self.lessons().iter().any(|lesson| matches!(&lesson.refused, Refused::Advisor(id) if id == wire_id))
    }

    pub fn keep_refused_advisor(&self, wire_id: &str) {
        self.keep(Refused::Advisor(wire_id.to_owned()));
    }

    pub(crate) fn rewrites(&self) -> Vec<Rewrite> {
        let rewrite = |lesson: Lesson| match lesson.refused {
            Refused::Request(rewrite) => Some(rewrite),
            Refused::Advisor(_) => None,
        };
        self.lessons().into_iter().filter_map(rewrite).collect()
    }

    pub(crate) fn keep_rewrite(&self, rewrite: Rewrite) {
        self.keep(Refused::Request(rewrite));
    }

    fn lessons(&self) -> Vec<Lesson> {
        let Some(Ok(text)) = self.file.as_ref().map(fs::read) else { return Vec::new() };
        let mut lessons: Vec<Lesson> = serde_json::from_slice(&text).unwrap_or_default();
        lessons.retain(|lesson| lesson.until > Timestamp::now().as_second());
        lessons
    }

    fn keep(&self, refused: Refused) {
        let Some(file) = &self.file else { return };
        let mut lessons = self.lessons();
        lessons.retain(|lesson| match (&refused, &lesson.refused) {
            (Refused::Request(new), Refused::Request(old)) => !new.replaces(old),
            (new, old) => new != old,
        });
        lessons.push(Lesson { until: Timestamp::now().as_second() + KEPT_FOR.as_secs(), refused });
        if let Ok(text) = serde_json::to_vec(&lessons) {
            let _ = files::save(file, &text);
        }
    }
}
