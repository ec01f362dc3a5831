//! Earlier prompts, kept in a file as one JSON string a line.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

const KEPT: usize = 1000;

#[derive(Default)]
pub struct History {
    file: Option<PathBuf>,
    /// Oldest first. They are read when first needed.
    prompts: Option<Vec<String>>,
    /// The last of them is not in the file.
    last_is_draft: bool,
    /// While browsing: how far back, and the draft that was set aside.
    browsing: Option<(usize, String)>,
}

impl History {
    pub fn new(file: Option<PathBuf>) -> Self {
        Self { file, ..Self::default() }
    }

    pub fn prompts(&mut self) -> &mut Vec<String> {
        self.prompts
            .get_or_insert_with(|| self.file.as_deref().and_then(|file| read(file).ok()).unwrap_or_default())
    }

    pub fn add(&mut self, prompt: &str) {
        let is_new = self.prompts().last().is_none_or(|last| last != prompt) || self.last_is_draft;
        if is_new && let Some(file) = &self.file {
            // The prompt is in its session too, so a history that cannot be written loses nothing.
            _ = append(file, prompt);
        }
        self.keep_draft(prompt);
        self.last_is_draft = false;
    }

    /// Keeps text that was never sent, in memory only: it may be a secret that was pasted by mistake.
    pub fn keep_draft(&mut self, text: &str) {
        self.browsing = None;
        if self.prompts().last().is_none_or(|last| last != text) {
            self.prompts().push(text.to_owned());
            self.last_is_draft = true;
        }
    }

    pub fn earlier(&mut self, draft: String) -> Option<String> {
        let back = match &self.browsing {
            Some((back, _)) => back + 1,
            None => 0,
        };
        let prompt = self.prompts().iter().nth_back(back)?.clone();
        self.browsing.get_or_insert((back, draft)).0 = back;
        Some(prompt)
    }

    pub fn later(&mut self) -> Option<String> {
        let (back, draft) = self.browsing.take()?;
        let Some(back) = back.checked_sub(1) else { return Some(draft) };
        self.browsing = Some((back, draft));
        self.prompts().iter().nth_back(back).cloned()
    }
}

fn read(file: &Path) -> io::Result<Vec<String>> {
    let bytes = fs::read(file)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.lines().collect();
    let kept = &lines[lines.len().saturating_sub(KEPT)..];
    if lines.len() > 2 * KEPT {
        fs::write(file, kept.join("\n") + "\n")?;
    }
    Ok(kept.iter().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

fn append(file: &Path, prompt: &str) -> io::Result<()> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    let line = serde_json::to_string(prompt)? + "\n";
    OpenOptions::new().create(true).append(true).mode(0o600).open(file)?.write_all(line.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_outlive_the_process_and_browsing_gives_the_draft_back() {
        let folder = tempfile::tempdir().unwrap();
        let file = Some(folder.path().join("state/history"));
        let mut first = History::new(file.clone());
        for prompt in ["one", "two\nlines", "two\nlines"] {
            first.add(prompt);
        }

        first.keep_draft("a secret");
        assert_eq!(first.earlier(String::new()).unwrap(), "a secret");

        let mut history = History::new(file);
        assert_eq!(history.earlier("draft".into()).unwrap(), "two\nlines");
        assert_eq!(history.earlier("two\nlines".into()).unwrap(), "one");
        assert_eq!(history.earlier("one".into()), None);
        assert_eq!([history.later().unwrap(), history.later().unwrap()], ["two\nlines", "draft"]);
        assert_eq!(history.later(), None);
    }
}
