//! The user's test command, and what `{tests}` in it stands for.

use std::path::Path;

pub const PLACEHOLDER: &str = "{tests}";

/// The kind of test runner that a command starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Python,
    /// Node.js with no loader, which may not know TypeScript.
    Node,
    JavaScript,
    Cargo,
    Go,
    Ruby,
    Unknown,
}

impl Runner {
    pub fn of(command: &str) -> Self {
        let has = |names: &[&str]| mentions(command, names);
        let loads_typescript = ["tsx", "ts-node", "-types", "--loader"].iter().any(|it| command.contains(it));
        if has(&["pytest", "py.test", "unittest", "tox", "nox", "nose2"]) {
            Self::Python
        } else if has(&["jest", "vitest", "mocha", "ava", "tap", "bun", "deno", "npm", "npx", "pnpm", "yarn"])
        {
            Self::JavaScript
        } else if has(&["node", "tsx"]) {
            if loads_typescript { Self::JavaScript } else { Self::Node }
        } else if has(&["cargo"]) {
            Self::Cargo
        } else if has(&["go"]) {
            Self::Go
        } else if has(&["rspec", "ruby", "rake", "rails"]) {
            Self::Ruby
        } else if has(&["python", "python3"]) {
            Self::Python
        } else {
            Self::Unknown
        }
    }

    pub fn can_run(self, path: &str) -> bool {
        let extensions = match self {
            Self::Python => "py",
            Self::Node => "js mjs cjs",
            Self::JavaScript => "js mjs cjs jsx ts mts cts tsx",
            Self::Cargo => return cargo_target(path).is_some(),
            Self::Go => return path.ends_with("_test.go"),
            Self::Ruby => "rb",
            Self::Unknown => {
                "py js mjs cjs jsx ts mts cts tsx rb php exs sh bats t lua dart java kt cs swift c cc cpp"
            }
        };
        let extension = Path::new(path).extension().unwrap_or_default();
        !path.ends_with(".d.ts") && extensions.split(' ').any(|known| extension == known)
    }

    /// A public image that has the runner's toolchain and git.
    pub fn image(self) -> &'static str {
        match self {
            Self::Python => "python:3.12",
            Self::Node | Self::JavaScript => "node:22",
            Self::Cargo => "rust:1",
            Self::Go => "golang:1",
            Self::Ruby => "ruby:3",
            Self::Unknown => "buildpack-deps:bookworm",
        }
    }

    /// Cargo and Go take targets and packages in place of files.
    fn argument(self, path: &str) -> String {
        match (self, cargo_target(path)) {
            (Self::Cargo, Some(target)) => format!("--test {}", quote(target)),
            (Self::Go, _) => quote(&format!("./{}", path.rsplit_once('/').unwrap_or_default().0)),
            _ if path.starts_with('-') => quote(&format!("./{path}")),
            _ => quote(path),
        }
    }
}

/// `it` for both `tests/it.rs` and `tests/it/parse.rs`.
fn cargo_target(path: &str) -> Option<&str> {
    let mut names = path.strip_suffix(".rs")?.split('/').take_while(|&name| name != "src");
    names.find(|&name| name == "tests")?;
    names.next().filter(|name| !["common", "support", "util", "utils", "fixtures", "ui"].contains(name))
}

/// `command` with these files in place of `{tests}`.
pub fn fill(command: &str, tests: &[String]) -> String {
    let runner = Runner::of(command);
    let mut arguments: Vec<String> = Vec::new();
    for test in tests {
        let argument = runner.argument(test);
        if !arguments.contains(&argument) {
            arguments.push(argument);
        }
    }
    // Each file is quoted here, so quotes that the user put around the placeholder go.
    let bare = command.replace("\"{tests}\"", PLACEHOLDER).replace("'{tests}'", PLACEHOLDER);
    bare.replace(PLACEHOLDER, &arguments.join(" ")).trim().to_owned()
}

/// The tests that are not TypeScript, if the command is given both kinds.
pub fn without_typescript(command: &str, tests: &[String]) -> Option<Vec<String>> {
    let is_mixed = |plain: &Vec<String>| !plain.is_empty() && plain.len() < tests.len();
    let is_typescript = |test: &str| [".ts", ".mts", ".cts", ".tsx"].iter().any(|end| test.ends_with(end));
    let plain = tests.iter().filter(|test| !is_typescript(test)).cloned().collect();
    Some(plain).filter(|plain| command.contains(PLACEHOLDER) && is_mixed(plain))
}

pub fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c)).filter(|word| !word.is_empty())
}

/// Whether a word of the command is one of `names`, or a path to one.
pub fn mentions(command: &str, names: &[&str]) -> bool {
    words(command).any(|word| names.contains(&word.rsplit('/').next().unwrap_or(word)))
}

/// `text` as one word of a shell.
pub fn quote(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(command: &str, tests: &[&str]) -> String {
        fill(command, &tests.iter().map(|&test| test.to_owned()).collect::<Vec<_>>())
    }

    #[test]
    fn a_files_name_stays_one_argument_and_never_an_option() {
        let tests = ["test_a.py", "it's $(here)/test_b.py", "-x_test.py"];
        let expected = r"pytest test_a.py 'it'\''s $(here)/test_b.py' ./-x_test.py";
        assert_eq!(filled("pytest {tests}", &tests), expected);
        assert_eq!(filled("pytest \"{tests}\"", &tests), expected);
    }

    #[test]
    fn cargo_gets_targets_and_go_gets_packages() {
        let rust = ["crates/a/tests/it/main.rs", "crates/a/tests/it/parse.rs", "tests/cli.rs"];
        assert_eq!(filled("cargo test {tests}", &rust), "cargo test --test it --test cli");
        assert_eq!(filled("go test {tests}", &["a_test.go", "x/b_test.go", "x/c_test.go"]), "go test ./ ./x");
        assert!(!Runner::Cargo.can_run("src/tests/parse.rs"));
    }

    #[test]
    fn typescript_needs_a_runner_that_loads_it() {
        assert!(!Runner::of("node --test {tests}").can_run("a.test.ts"));
        assert!(Runner::of("node --import tsx --test {tests}").can_run("a.test.ts"));
        assert!(Runner::of("node_modules/.bin/vitest run {tests}").can_run("a.test.ts"));
    }
}
