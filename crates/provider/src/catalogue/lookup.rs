//! Finds a provider or a model in the bundled catalogue and in a refreshed one.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::PathBuf;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::{Date, date};
use jiff::tz::Offset;
use serde_json::Value;

use super::entry::ProviderEntry;
use crate::Options;

const BUNDLED: &str = include_str!("../../data/catalogue.json");
const BUNDLED_ON: Date = date(2026, 10, 27);

/// The bundled catalogue, under a refreshed one if there is one. A damaged line counts as absent.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    /// The file that [`super::refresh()`] wrote.
    pub refreshed: Option<PathBuf>,
}

impl Catalogue {
    /// A download never changes where a bundled provider's key goes.
    pub fn provider(&self, id: &str) -> Option<ProviderEntry> {
        let key = key(id);
        let find = |line: &str| match line.strip_prefix(&key).and_then(provider) {
            Some(found) => ControlFlow::Break(found),
            None => ControlFlow::Continue(()),
        };
        scan(BUNDLED.as_bytes(), find).or_else(|| scan(self.file()?, find))
    }

    /// The bundled ones come first, the most usual at the front.
    pub fn providers(&self) -> IndexMap<String, ProviderEntry> {
        let mut providers = IndexMap::new();
        let mut add = |line: &str| {
            if let Some((id, found)) = split(line).and_then(|(id, rest)| Some((id, provider(rest)?))) {
                providers.entry(id).or_insert(found);
            }
            ControlFlow::<()>::Continue(())
        };
        scan(BUNDLED.as_bytes(), &mut add);
        if let Some(file) = self.file() {
            scan(file, add);
        }
        providers
    }

    /// A model's entry, to be read as a [`super::ModelEntry`] once any config has been laid over it. An id with a
    /// date that is not listed gets the entry of the id without it.
    pub fn model(&self, provider: &str, id: &str) -> Option<Options> {
        let listed = |id: &str| {
            let key = key(id);
            let find = |line: &str| match line.strip_prefix(&key).and_then(model) {
                Some(found) => ControlFlow::Break(found),
                None => ControlFlow::Continue(()),
            };
            let refreshed = self.file().and_then(|file| scan_models(file, provider, find));
            refreshed.or_else(|| scan_models(BUNDLED.as_bytes(), provider, find))
        };
        listed(id).or_else(|| listed(undated(id)?))
    }

    /// The entries of all the provider's models.
    pub fn models(&self, provider: &str) -> IndexMap<String, Options> {
        let mut models = IndexMap::new();
        let mut add = |line: &str| {
            models.extend(split(line).and_then(|(id, rest)| Some((id, model(rest)?))));
            ControlFlow::<()>::Continue(())
        };
        scan_models(BUNDLED.as_bytes(), provider, &mut add);
        if let Some(file) = self.file() {
            scan_models(file, provider, add);
        }
        models
    }

    /// The day that the prices are from.
    pub fn date(&self) -> Date {
        let modified = self.refreshed.as_ref().and_then(|file| file.metadata().ok()?.modified().ok());
        match modified.and_then(|time| Timestamp::try_from(time).ok()) {
            Some(time) => Offset::UTC.to_datetime(time).date(),
            None => BUNDLED_ON,
        }
    }

    fn file(&self) -> Option<BufReader<File>> {
        File::open(self.refreshed.as_ref()?).ok().map(BufReader::new)
    }
}

/// The id without its `-20251001`, `-2025-10-01` or `@20251001`, if it has one.
pub fn undated(id: &str) -> Option<&str> {
    ["-00000000", "@00000000", "-0000-00-00"].into_iter().find_map(|pattern| {
        let (base, date) = id.split_at_checked(id.len().checked_sub(pattern.len())?)?;
        let fits = |(got, wanted): (u8, u8)| got == wanted || (wanted == b'0' && got.is_ascii_digit());
        date.bytes().zip(pattern.bytes()).all(fits).then_some(base)
    })
}

fn scan<T>(mut file: impl BufRead, mut visit: impl FnMut(&str) -> ControlFlow<T>) -> Option<T> {
    let mut line = String::new();
    while file.read_line(&mut line).ok()? > 0 {
        if let ControlFlow::Break(found) = visit(line.trim_end()) {
            return Some(found);
        }
        line.clear();
    }
    None
}

fn scan_models<T>(
    file: impl BufRead,
    provider: &str,
    mut visit: impl FnMut(&str) -> ControlFlow<T>,
) -> Option<T> {
    let (key, mut inside) = (key(provider), false);
    let found = scan(file, |line| match (inside, line.strip_prefix(' ')) {
        (true, Some(line)) => visit(line).map_break(Some),
        (true, None) => ControlFlow::Break(None),
        (false, _) => {
            inside = line.starts_with(&key);
            ControlFlow::Continue(())
        }
    });
    found.flatten()
}

pub(super) fn key(id: &str) -> String {
    format!("{}:", Value::from(id))
}

/// A line's id, and what follows it.
fn split(line: &str) -> Option<(String, &str)> {
    let (id, _) = line.split_once(":{").filter(|_| line.starts_with('"'))?;
    Some((serde_json::from_str(id).ok()?, line.get(id.len() + 1..)?))
}

fn provider(rest: &str) -> Option<ProviderEntry> {
    serde_json::from_str(&format!("{rest}}}}}")).ok()
}

fn model(rest: &str) -> Option<Options> {
    serde_json::from_str(rest.trim_end_matches(',')).ok()
}
