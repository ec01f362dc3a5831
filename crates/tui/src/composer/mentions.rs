//! Finds the files, images and agents that a prompt names.

use std::path::{Path, PathBuf};

use counsel_api::{PartInput, Place};
use url::Url;

/// More paths than this with no `@` are a pasted listing, whose files would each be paid for.
const MOST_BARE_PATHS: usize = 8;

/// A part for each `@agent` and `@path`, and for each image or PDF whose path stands in the text.
pub fn parts(text: &str, subagents: &[String], place: &Place) -> Vec<PartInput> {
    let mut parts = Vec::new();
    let words = words(text);
    let bare = words.iter().filter(|word| !word.starts_with('@') && media_type(word).is_some()).count();
    for word in words {
        let mention = word.strip_prefix('@');
        let name = mention.unwrap_or(&word);
        let part =
            [name, name.trim_end_matches([',', '.', ';', ':', '!', '?', ')'])].into_iter().find_map(|name| {
                match mention {
                    Some(_) if subagents.iter().any(|agent| agent == name) => {
                        Some(PartInput::Agent { id: None, name: name.to_owned() })
                    }
                    None if bare > MOST_BARE_PATHS || media_type(name).is_none() => None,
                    _ => file(name, place),
                }
            });
        if let Some(part) = part.filter(|part| !parts.contains(part)) {
            parts.push(part);
        }
    }
    parts
}

/// How to write a path so that it is read back as one mention.
pub fn mention(path: &str) -> String {
    if path.contains([' ', '\\']) { format!("@\"{path}\"") } else { format!("@{path}") }
}

fn file(name: &str, place: &Place) -> Option<PartInput> {
    let path = match (name.strip_prefix("~/"), name.starts_with("file://")) {
        (Some(rest), _) => Path::new(&place.home).join(rest),
        (_, true) => Url::parse(name).ok()?.to_file_path().ok()?,
        _ => PathBuf::from(&place.directory).join(name),
    };
    let is_folder = path.metadata().ok().filter(|_| !name.is_empty())?.is_dir();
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
    let (mut words, mut word, mut rest) = (Vec::new(), String::new(), text);
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let opens = matches!(c, '"' | '\'') && matches!(&*word, "" | "@");
        let quoted = opens.then(|| rest.split_once(c)).flatten();
        match (
            c,
            quoted.filter(|(inside, _)| {
                !inside.contains('\n') && (word == "@" || media_type(inside).is_some())
            }),
        ) {
            (_, Some((inside, after))) => (word, rest) = (word + inside, after),
            ('\\', _) if rest.starts_with([' ', '(', ')']) => (word, rest) = (word + &rest[..1], &rest[1..]),
            ('(', _) if word.is_empty() => {}
            _ if c.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(c),
        }
    }
    words.push(word);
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
            parts(&text, &["explore".into()], &place).into_iter().map(described).collect::<Vec<_>>(),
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
        names.iter().for_each(|name| std::fs::write(folder.path().join(name), "").unwrap());
        let place = Place { directory: folder.path().to_string_lossy().into_owned(), ..Place::default() };

        assert_eq!(parts(&names[1..].join("\n"), &[], &place).len(), MOST_BARE_PATHS);
        assert_eq!(parts(&format!("@0.png {}", names.join("\n")), &[], &place).len(), 1);
    }
}
