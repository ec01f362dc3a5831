//! A guess at the command that runs a project's tests, for the user to confirm. It runs nothing.

use std::fs;
use std::path::Path;

use serde_json::Value;

/// The files in which a Python project names pytest, if it uses it.
const PYTHON_SETTINGS: [&str; 6] =
    ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements.txt", "requirements-dev.txt"];
/// A word of the `test` script, and the command that gives that runner some files.
const NODE_RUNNERS: [(&str, &str); 5] = [
    ("vitest", "npx vitest run"),
    ("jest", "npx jest"),
    ("mocha", "npx mocha"),
    ("ava", "npx ava"),
    ("--test", "node --test"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestCommand {
    /// Runs every test.
    pub whole: String,
    /// Runs the files that `{tests}` stands for, or every test where the runner takes no files.
    pub for_files: String,
}

impl TestCommand {
    fn taking_files(command: &str) -> Self {
        Self { whole: command.to_owned(), for_files: format!("{command} {{tests}}") }
    }

    fn taking_none(command: &str) -> Self {
        Self { whole: command.to_owned(), for_files: command.to_owned() }
    }
}

pub fn detect(root: &Path) -> Option<TestCommand> {
    let has = |name: &str| root.join(name).exists();
    if has("Cargo.toml") {
        return Some(TestCommand::taking_files("cargo test"));
    }
    if has("go.mod") {
        return Some(TestCommand { whole: "go test ./...".into(), for_files: "go test {tests}".into() });
    }
    if let Some(command) = node(root).or_else(|| python(root)) {
        return Some(command);
    }
    if has("Gemfile") && has("spec") {
        Some(TestCommand::taking_files("bundle exec rspec"))
    } else if has("mix.exs") {
        Some(TestCommand::taking_files("mix test"))
    } else if has("gradlew") {
        Some(TestCommand::taking_none("./gradlew test"))
    } else if has("pom.xml") {
        Some(TestCommand::taking_none("mvn -q test"))
    } else if read(root, "Makefile").lines().any(|line| line.starts_with("test:")) {
        Some(TestCommand::taking_none("make test"))
    } else {
        None
    }
}

fn node(root: &Path) -> Option<TestCommand> {
    let package: Value = serde_json::from_str(&read(root, "package.json")).ok()?;
    // `npm init` writes a script that only fails.
    let script =
        package["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
    let whole = if root.join("pnpm-lock.yaml").exists() {
        "pnpm test"
    } else if root.join("yarn.lock").exists() {
        "yarn test"
    } else {
        "npm test"
    };
    let runner = NODE_RUNNERS.iter().find(|(name, _)| script.split_whitespace().any(|word| word == *name));
    let for_files = match runner {
        Some((_, command)) => format!("{command} {{tests}}"),
        None => whole.to_owned(),
    };
    Some(TestCommand { whole: whole.to_owned(), for_files })
}

fn python(root: &Path) -> Option<TestCommand> {
    let has = |name: &str| root.join(name).exists();
    let python = [".venv/bin/python", "venv/bin/python"].into_iter().find(|it| has(it)).unwrap_or("python3");
    // Without this, a package under `src` is imported from wherever it is installed.
    let path = if has("src") { "PYTHONPATH=src " } else { "" };
    let uses_pytest = ["pytest.ini", "conftest.py", "tests/conftest.py"].into_iter().any(has)
        || PYTHON_SETTINGS.iter().any(|name| read(root, name).contains("pytest"));
    if uses_pytest {
        return Some(TestCommand::taking_files(&format!("{path}{python} -m pytest -q")));
    }
    let folder = [".", "tests", "test"].into_iter().find(|folder| holds_python_tests(&root.join(folder)))?;
    let mut command = TestCommand::taking_files(&format!("{path}{python} -m unittest"));
    if folder != "." && !has(&format!("{folder}/__init__.py")) {
        command.whole += &format!(" discover -s {folder}");
    }
    Some(command)
}

fn holds_python_tests(folder: &Path) -> bool {
    let Ok(entries) = fs::read_dir(folder) else { return false };
    entries.flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with("test") && name.ends_with(".py")
    })
}

/// A file that cannot be read says nothing.
fn read(root: &Path, name: &str) -> String {
    crate::files::read(&root.join(name)).ok().flatten().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detected(files: &[(&str, &str)]) -> Option<[String; 2]> {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        detect(root.path()).map(|command| [command.whole, command.for_files])
    }

    #[test]
    fn a_node_project_gets_its_manager_and_its_runner() {
        let package = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"xo && ava\"}}\r\n");
        assert_eq!(detected(&[package, ("yarn.lock", "")]).unwrap(), ["yarn test", "npx ava {tests}"]);
        let stub = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert_eq!(detected(&[("package.json", stub)]), None);
    }

    #[test]
    fn a_python_project_gets_its_environment_and_its_own_source() {
        let files =
            [("pyproject.toml", "[tool.pytest.ini_options]"), (".venv/bin/python", ""), ("src/a.py", "")];
        assert_eq!(detected(&files).unwrap()[1], "PYTHONPATH=src .venv/bin/python -m pytest -q {tests}");
        assert_eq!(
            detected(&[("tests/test_a.py", "")]).unwrap(),
            ["python3 -m unittest discover -s tests", "python3 -m unittest {tests}"]
        );
    }

    #[test]
    fn a_language_comes_before_a_makefile() {
        let make = ("Makefile", "test:\r\n\t./check\r\n");
        assert_eq!(detected(&[make, ("Cargo.toml", "")]).unwrap()[0], "cargo test");
        assert_eq!(detected(&[make]).unwrap(), ["make test", "make test"]);
    }
}
