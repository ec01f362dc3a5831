//! Finds the files, images and agents that a prompt names.

use std::path::{Path, PathBuf};

use counsel_api::mcp::resource_part;
use counsel_api::pasted::{self, Piece};
use counsel_api::{PartInput, Place};
use url::Url;

/// More paths than this with no `@` are a listing, whose files would each be paid for.
const MOST_BARE_PATHS: usize = 8;
const PUNCTUATION: [char; 7] = [',', '.', ';', ':', '!', '?', ')'];

/// A part for each `@agent`, `@path` and `@server:resource` that the user typed, and for each image or PDF whose path
/// they did.
pub fn parts(text: &str, subagents: &[String], servers: &[String], place: &Place) -> Vec<PartInput> {
    let mut typed = Vec::new();
    for piece in pasted::pieces(text) {
        if let Piece::Typed(text) = piece {
            typed.extend(words(text));
        }
    }
    let bare = typed.iter().filter(|word| !word.starts_with('@') && media_type(word).is_some()).count();
    let part_for = |word: &str| match word.strip_prefix('@') {
        Some(name) if subagents.iter().any(|agent| agent == name) => {
            Some(PartInput::Agent { id: None, name: name.to_owned() })
        }
        Some(name) => file(name, place).or_else(|| resource_part(name, servers)),
        None if bare <= MOST_BARE_PATHS && media_type(word).is_some() => file(word, place),
        None => None,
    };
    let mut parts = Vec::new();
    for word in &typed {
        let without_punctuation = word.trim_end_matches(PUNCTUATION);
        if let Some(part) = part_for(word).or_else(|| part_for(without_punctuation))
            && !parts.contains(&part)
        {
            parts.push(part);
        }
    }
    parts
}

/// Whether a paste is what a terminal sends when images or PDFs are dropped on it: their full paths alone.
pub fn is_dropped(text: &str) -> bool {
    let is_full_path = |word: &str| word.starts_with('/') || word.starts_with("file://");
    words(text).iter().all(|word| is_full_path(word) && media_type(word).is_some())
}

/// Whether a paste is one word, such as a name or an address, that would mean nothing more if it were typed.
pub fn is_plain_word(text: &str) -> bool {
    !text.trim().contains(|c: char| c.is_whitespace() || c.is_control() || c == '@')
        && !text.trim().starts_with(['/', '!'])
        && words(text).iter().all(|word| media_type(word.trim_end_matches(PUNCTUATION)).is_none())
}

/// How to write a path so that it is read back as one mention.
pub fn mention(path: &str) -> String {
    if path.contains([' ', '\\']) { format!("@\"{path}\"") } else { format!("@{path}") }
}

fn file(name: &str, place: &Place) -> Option<PartInput> {
    let path = if name.is_empty() {
        return None;
    } else if let Some(rest) = name.strip_prefix("~/") {
        Path::new(&place.home).join(rest)
    } else if name.starts_with("file://") {
        Url::parse(name).ok()?.to_file_path().ok()?
    } else {
        PathBuf::from(&place.directory).join(name)
    };
    let is_folder = path.metadata().ok()?.is_dir();
    let mime = if is_folder { "application/x-directory" } else { media_type(name).unwrap_or("text/plain") };
    Some(PartInput::file(mime, Url::from_file_path(path).ok()?, Some(name.to_owned())))
}

fn media_type(name: &str) -> Option<&'static str> {
    match name.rsplit_once('.')?.1.to_lowercase().as_str() {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        "pdf" => Some("application/pdf"),
        _ => None,
    }
}

/// Splits at spaces, except those that a terminal quotes or escapes when a file is dropped on it.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        if matches!(c, '"' | '\'')
            && matches!(&*word, "" | "@")
            && let Some((inside, after)) = rest.split_once(c)
            && !inside.contains('\n')
            && (word == "@" || media_type(inside).is_some())
        {
            word += inside;
            rest = after;
        } else if c == '\\' && rest.starts_with([' ', '(', ')']) {
            word += &rest[..1];
            rest = &rest[1..];
        } else if c.is_whitespace() {
            words.push(std::mem::take(&mut word));
        } else if c != '(' || !word.is_empty() {
            word.push(c);
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_exists_is_attached_and_each_once() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.rs", "b.rs", "my notes.md", "Screen Shot.PNG", "two (1).jpg"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let place = Place { directory: folder.path().to_string_lossy().into_owned(), ..Place::default() };
        let text = format!(
            "It's (@a.rs), @a.rs and b.rs; me@b.rs @ @gone.rs {} 'Screen Shot.PNG' two\\ \\(1\\).jpg @explore.",
            mention("my notes.md")
        );
        let described = |part| match part {
            PartInput::File { file, .. } => format!("{} {}", file.mime, file.url.rsplit('/').next().unwrap()),
            PartInput::Agent { name, .. } => name,
            other => panic!("{other:?}"),
        };
        assert_eq!(
            parts(&text, &["explore".into()], &[], &place).into_iter().map(described).collect::<Vec<_>>(),
            [
                "text/plain a.rs",
                "text/plain my%20notes.md",
                "image/png Screen%20Shot.PNG",
                "image/jpeg two%20(1).jpg",
                "explore"
            ]
        );
    }

    #[test]
    fn a_listing_of_images_attaches_only_what_is_mentioned() {
        let folder = tempfile::tempdir().unwrap();
        let names: Vec<_> = (0..=MOST_BARE_PATHS).map(|n| format!("{n}.png")).collect();
        for name in &names {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let place = Place { directory: folder.path().to_string_lossy().into_owned(), ..Place::default() };

        assert_eq!(parts(&names[1..].join("\n"), &[], &[], &place).len(), MOST_BARE_PATHS);
        assert_eq!(parts(&format!("@0.png {}", names.join("\n")), &[], &[], &place).len(), 1);
    }
}
