//! Which of a project's files are tests, by the names that test runners look for.

/// Everything under a folder of one of these names belongs to the tests.
const FOLDERS: [&str; 10] = [
    "test",
    "tests",
    "spec",
    "specs",
    "e2e",
    "testdata",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "__fixtures__",
];
/// A file is a test if its name begins with one of these words, or has one before an extension.
const WORDS: [&str; 4] = ["test", "tests", "spec", "conftest"];

pub fn is_test(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    if folder.split('/').any(|folder| FOLDERS.contains(&folder.to_lowercase().as_str())) {
        return true;
    }
    let Some((stem, extension)) = name.rsplit_once('.') else { return false };
    if matches!(extension, "md" | "txt" | "rst") {
        return false;
    }
    let words: Vec<&str> = stem.split(['_', '-', '.']).collect();
    let is_named = [words.first(), words.last()].into_iter().flatten().any(|word| WORDS.contains(word));
    is_named || extension == "bats" || stem.ends_with("Test") || stem.ends_with("Tests")
}

/// Whether a patch to a Rust file removes or disables a line of the tests that stand beside its code.
pub fn touches_inline_tests(path: &str, before: &str, patch: &str) -> bool {
    let Some((_, tests)) = before.split_once("#[cfg(test)]").filter(|_| path.ends_with(".rs")) else {
        return false;
    };
    patch.lines().any(|line| match line.split_at_checked(1) {
        Some(("-", removed)) => removed.trim().len() > 3 && tests.lines().any(|line| line == removed),
        Some(("+", added)) => added.trim().starts_with("#[ignore"),
        _ => false,
    })
}
