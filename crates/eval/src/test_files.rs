//! Which of a project's files are tests. The grader owns those, and a trial owns the rest.

use counsel_advisor::test_files::{FOLDERS, NAMES, PROSE, has_test_name, is_among, is_test};
use counsel_api::{Error, Result};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::test_command::{Runner, quote, words};

/// Files that only configure a test runner, or that one loads unasked.
const RUNNER_NAMES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py \
    .coveragerc sitecustomize.py usercustomize.py jest.config.* jest.setup.* setupTests.* vitest.config.* \
    vitest.setup.* vitest.workspace.* .mocharc* ava.config.* .taprc karma.conf.* playwright.config.* .rspec \
    phpunit.xml* nextest.toml";
/// In the project's root, `python -m` would run these in place of the runner.
const RUNNER_IMPOSTORS: &str = "pytest.py pytest/__init__.py pytest/__main__.py unittest.py \
    unittest/__init__.py unittest/__main__.py";
const SUPPORT_FOLDERS: &str = "fixture fixtures __fixtures__ __mocks__ __snapshots__ snapshots testdata \
    test_data node_modules";
/// A file in a folder of tests, or a folder there, that has one of these names holds helpers.
const HELPER_WORDS: &str = "helper helpers util utils support common setup shared mocks data";
const HELPER_NAMES: &str = "test_helper.* test-helper.* test-helpers.* test-utils.* test-setup.* *.snap \
    *.test-d.*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A test that the command can be given.
    Test,
    /// A fixture, a helper, or a test in another language.
    Support,
    RunnerConfig,
    Code,
}

pub struct TestFiles {
    runner: Runner,
    /// The scripts that the test command starts.
    scripts: Vec<String>,
    globs: Vec<String>,
    chosen: GlobSet,
    excluded: GlobSet,
}

impl TestFiles {
    /// `globs` name the tests to run, in place of the usual names. One that starts with `!` names code.
    pub fn new(command: &str, globs: &[String]) -> Result<Self> {
        let mut scripts = Vec::new();
        for word in words(command) {
            let name = word.rsplit('/').next().unwrap_or(word);
            let is_script = name.ends_with(".sh") || (name.contains("test") && word.contains(['.', '/']));
            if is_script && !word.starts_with('-') {
                scripts.push(word.trim_start_matches("./").to_owned());
            }
        }
        let excluded = globs.iter().filter_map(|glob| glob.strip_prefix('!'));
        let chosen = globs.iter().map(String::as_str).filter(|glob| !glob.starts_with('!'));
        Ok(Self {
            runner: Runner::of(command),
            scripts,
            globs: globs.to_vec(),
            chosen: glob_set(chosen)?,
            excluded: glob_set(excluded)?,
        })
    }

    pub fn kind(&self, path: &str) -> Kind {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if self.excluded.is_match(path) {
            return Kind::Code;
        }
        if is_among(RUNNER_NAMES, name) || is_among(RUNNER_IMPOSTORS, path) {
            return Kind::RunnerConfig;
        }
        let is_chosen = self.chosen.is_match(path);
        if !is_chosen && !is_test(path) {
            let is_script = self.scripts.iter().any(|script| script == path);
            return if is_script { Kind::RunnerConfig } else { Kind::Code };
        }
        let runs = if self.is_singled_out(path) {
            true
        } else if !is_chosen && !self.chosen.is_empty() {
            false
        } else {
            self.runner.can_run(path) && !self.is_helper(folder, name)
        };
        if runs { Kind::Test } else { Kind::Support }
    }

    /// Whether a glob chose the file and gave its extension, as `checks/*.sh` does and `checks/**` does not.
    fn is_singled_out(&self, path: &str) -> bool {
        let Some((_, extension)) = path.rsplit_once('.') else { return self.chosen.is_match(path) };
        self.chosen.is_match(path) && self.globs.iter().any(|glob| glob.ends_with(&format!(".{extension}")))
    }

    fn is_helper(&self, folder: &str, name: &str) -> bool {
        if is_among(HELPER_NAMES, name) || folder.split('/').any(|it| is_among(SUPPORT_FOLDERS, it)) {
            return true;
        }
        if has_test_name(name) {
            return false;
        }
        // These runners find tests by their names. The others take any file in a folder of tests.
        if (name.ends_with(".py") || name.ends_with(".rb")) && self.chosen.is_empty() {
            return !name.starts_with("test");
        }
        let stem = name.split('.').next().unwrap_or(name);
        name.starts_with(['_', '.']) || folder.split('/').chain([stem]).any(|it| is_among(HELPER_WORDS, it))
    }

    /// A shell function, `is_graders PATH`, that succeeds for what is not [`Kind::Code`].
    pub fn shell_function(&self) -> String {
        let folders = FOLDERS.split(' ').map(|folder| format!("*/{folder}/*"));
        let fixed = RUNNER_IMPOSTORS.split(' ').chain(self.scripts.iter().map(String::as_str));
        let mut paths: Vec<String> = folders.chain(fixed.map(|path| quote(&format!("/{path}")))).collect();
        let mut function = "is_graders() {\n".to_owned();
        for glob in &self.globs {
            match glob.strip_prefix('!') {
                Some(code) => {
                    function += &format!("  case \"/$1\" in {}) return 1 ;; esac\n", shell_pattern(code))
                }
                None => paths.push(shell_pattern(glob)),
            }
        }
        let (prose, names) = (PROSE.replace(' ', "|"), format!("{NAMES} {RUNNER_NAMES}").replace(' ', "|"));
        function += &format!("  case \"/$1\" in {}) return 0 ;; esac\n", paths.join("|"));
        function += &format!("  case \"${{1##*/}}\" in {prose}) ;; {names}) return 0 ;; esac\n");
        function + "  return 1\n}\n"
    }
}

/// As in `.gitignore`, a glob with no slash matches at any depth, and a folder matches all that it holds.
fn glob_set<'a>(globs: impl Iterator<Item = &'a str>) -> Result<GlobSet> {
    let invalid = |cause| Error::invalid(cause).with_hint("write --test-files as in 'spec/**/*.js'");
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let whole = anchored(glob);
        for pattern in [format!("{whole}/**"), whole] {
            set.add(GlobBuilder::new(&pattern).literal_separator(true).build().map_err(invalid)?);
        }
    }
    set.build().map_err(invalid)
}

fn anchored(glob: &str) -> String {
    let glob = glob.trim_end_matches('/');
    if glob.contains('/') {
        glob.trim_start_matches("./").trim_start_matches('/').into()
    } else {
        format!("**/{glob}")
    }
}

/// The nearest that a shell's `case` comes to a glob.
fn shell_pattern(glob: &str) -> String {
    let path = format!("/{}", anchored(glob)).replace("/**/", "*/");
    let pieces: Vec<String> = path.split('*').map(quote).collect();
    format!("{0}|{0}/*", pieces.join("*").replace("*''", "*"))
}

#[cfg(test)]
mod tests {
    use super::Kind::{Code, RunnerConfig, Support, Test};
    use super::*;

    /// Also checks that the script for Harbor draws the same line.
    #[track_caller]
    fn check(command: &str, globs: &[&str], expected: &[(&str, Kind)]) {
        let globs: Vec<String> = globs.iter().map(|&glob| glob.to_owned()).collect();
        let files = TestFiles::new(command, &globs).unwrap();
        for &(path, kind) in expected {
            assert_eq!(files.kind(path), kind, "{path}");
            let script = format!("{}is_graders {}", files.shell_function(), quote(path));
            let status = std::process::Command::new("sh").args(["-c", &script]).status().unwrap();
            assert_eq!(status.success(), kind != Code, "{path} in a shell");
        }
    }

    #[test]
    fn pytest_gets_tests_and_no_fixture_or_helper() {
        let expected = [
            ("tests/test_parse.py", Test),
            ("tests/test_utils.py", Test),
            ("app/tests.py", Test),
            ("tests/__init__.py", Support),
            ("tests/factories.py", Support),
            ("tests/test_input.json", Support),
            ("tests/fixtures/test_sample.py", Support),
            ("tests/page.test.js", Support),
            ("conftest.py", RunnerConfig),
            ("pytest.py", RunnerConfig),
            ("src/plugins/pytest.py", Code),
            ("src/contest.py", Code),
            ("pyproject.toml", Code),
            ("docs/test.md", Code),
            ("unittest/__main__.py", RunnerConfig),
        ];
        check("pytest -q {tests}", &[], &expected);
    }

    #[test]
    fn node_gets_any_script_in_a_folder_of_tests_but_helpers() {
        let expected = [
            ("test.js", Test),
            ("test/router.js", Test),
            ("lib/parse.test.mjs", Test),
            ("test/support/server.js", Support),
            ("test/helpers.js", Support),
            ("test/_setup.js", Support),
            ("test/types.test.ts", Support),
            ("lib/latest.js", Code),
        ];
        check("node --test {tests}", &[], &expected);
        check("npx ava {tests}", &[], &[("index.test-d.ts", Support), ("index.test.ts", Test)]);
    }

    #[test]
    fn globs_choose_what_runs_and_what_is_code() {
        let expected = [
            ("checks/sum.check", Test),
            ("tests/test_a.py", Support),
            ("src/spec/parser.py", Code),
            ("bin/verify.sh", RunnerConfig),
            ("bin/deploy.sh", Code),
        ];
        check("sh ./bin/verify.sh {tests}", &["checks/*.check", "!src/spec"], &expected);
        check(
            "pytest {tests}",
            &["qa/**"],
            &[("qa/sums.py", Test), ("qa/sums.csv", Support), ("a.py", Code)],
        );
        assert!(TestFiles::new("pytest", &["a[".into()]).is_err());
    }
}
