//! Which of a project's files are tests, by the names that test runners look for. A review and an evaluation both
//! go by these lists, whose entries are separated by spaces.

use counsel_config::permission::matches;

/// Everything under a folder of one of these names belongs to the tests.
pub const FOLDERS: &str =
    "test tests Test Tests spec specs e2e __tests__ __mocks__ __snapshots__ __fixtures__ testdata";
pub const NAMES: &str = "test_*.* *_test.* *_tests.* *.test.* *.spec.* *_spec.* test-*.* *-test.* *-spec.* \
    *.test-d.* test.* tests.* conftest.py *.bats *Test.java *Tests.java *Test.kt *Tests.kt *Test.scala *Test.php \
    *Test.cs *Tests.cs *Test.cpp *Tests.cpp *Tests.swift";
/// Outside a folder of tests, these are documents whatever else their names say.
pub const PROSE: &str = "*.md *.rst";

pub fn is_test(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    has_test_name(name) || folder.split('/').any(|folder| is_among(FOLDERS, folder))
}

pub fn has_test_name(name: &str) -> bool {
    is_among(NAMES, name) && !is_among(PROSE, name)
}

/// Whether `name` matches an entry of the list, in which `*` stands for any text.
pub fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|pattern| matches(pattern, name))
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
