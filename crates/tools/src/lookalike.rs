//! Names that differ only in ways that nobody can see, and that a model therefore cannot type.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// The ASCII that models type for typographic punctuation.
pub fn plain(character: char) -> char {
    match character {
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        _ if character.is_whitespace() => ' ',
        _ => character,
    }
}

fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FE0F}' | '\u{FEFF}'
    )
}

/// The same for all names that look the same.
pub fn appearance(name: &OsStr) -> String {
    let name = name.to_string_lossy();
    let visible: String =
        name.chars().filter(|&character| !is_invisible(character)).map(plain).nfc().collect();
    visible.trim().to_owned()
}

/// `path`, with each part that does not exist replaced by the one name in its folder that looks the same.
pub fn correct(path: &Path) -> PathBuf {
    if path.symlink_metadata().is_ok() {
        return path.to_owned();
    }
    let mut corrected = PathBuf::new();
    for part in path {
        let is_absent = corrected.join(part).symlink_metadata().is_err();
        match if is_absent { only_twin(&corrected, part) } else { None } {
            Some(twin) => corrected.push(twin),
            None => corrected.push(part),
        }
    }
    corrected
}

fn only_twin(folder: &Path, name: &OsStr) -> Option<OsString> {
    let wanted = appearance(name);
    let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    let mut twins: Vec<OsString> = names.filter(|other| appearance(other) == wanted).collect();
    if twins.len() == 1 { twins.pop() } else { None }
}
