//! The files that decide what the test command runs, and that may also hold a part of a fix, such as a `Makefile`.

use std::collections::BTreeSet;
use std::path::Path;

use counsel_advisor::test_files::is_among;
use serde_json::Value;

use crate::files::{self, read_text};
use crate::test_command::{mentions, words};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const NAMES: &str = "GNUmakefile makefile Makefile *.mk justfile Justfile Taskfile.y*ml Rakefile package.json .npmrc \
    .yarnrc* bunfig.toml deno.json* vite.config.* babel.config.* .babelrc* pyproject.toml setup.cfg setup.py \
    hatch.toml Cargo.toml CMakeLists.txt meson.build pom.xml mvnw build.gradle* gradlew composer.json mix.exs";
const CARGO_SETTINGS: &str = ".cargo/config* */.cargo/config*";
/// A runner reads these in the project's root as soon as they exist.
pub const READ_UNASKED: [&str; 7] = [
    "GNUmakefile",
    "makefile",
    ".npmrc",
    "pyproject.toml",
    "setup.cfg",
    ".cargo/config",
    ".cargo/config.toml",
];
/// No language can load this as a test, so a launcher that passes with it runs none.
pub const BROKEN_TEST: &str = ")(";
const SCRIPTS: &str = "*.sh *.bash *.py *.js *.mjs *.cjs *.ts *.rb *.pl";
/// A script of such a name starts tests, also if the commit changed it.
const RUNNERS: &str = "*test* *check* run.* */run.*";
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

pub struct Launchers {
    /// The scripts that the command starts, by itself or through others.
    scripts: BTreeSet<String>,
}

impl Launchers {
    /// `project` has the parent's files. A script that the commit changed, as `is_fixed` tells, is the code under test.
    pub fn new(command: &str, project: &Path, is_fixed: impl Fn(&str) -> bool) -> Self {
        let read = |name: &str| read_text(&project.join(name)).ok();
        let makefile = MAKEFILES.into_iter().find_map(read).unwrap_or_default();
        let package: Value =
            serde_json::from_str(&read("package.json").unwrap_or_default()).unwrap_or_default();
        let (mut scripts, mut seen, mut lines) = (BTreeSet::new(), BTreeSet::new(), vec![command.to_owned()]);
        while let Some(line) = lines.pop() {
            if !seen.insert(line.clone()) {
                continue;
            }
            for word in words(&line) {
                if mentions(&line, &["make", "MAKE"]) {
                    lines.extend(recipe(&makefile, word));
                }
                if mentions(&line, &PACKAGE_MANAGERS) {
                    let script =
                        |when| package["scripts"][format!("{when}{word}")].as_str().map(str::to_owned);
                    lines.extend(["pre", "", "post"].into_iter().filter_map(script));
                }
                let path = word.trim_start_matches(['@', '-']).trim_start_matches("./");
                if !is_script(project, path) || (is_fixed(path) && !is_among(RUNNERS, path)) {
                    continue;
                }
                scripts.insert(path.to_owned());
                let is_shell =
                    |text: &String| path.ends_with("sh") || mentions(first_line(text), &["sh", "bash"]);
                lines.extend(
                    read(path).filter(is_shell).iter().flat_map(|text| text.lines().map(str::to_owned)),
                );
            }
        }
        Self { scripts }
    }

    pub fn holds(&self, path: &Path) -> bool {
        let (name, path) = (path.file_name().unwrap_or_default().to_string_lossy(), path.to_string_lossy());
        is_among(NAMES, &name) || is_among(CARGO_SETTINGS, &path) || self.scripts.contains(&*path)
    }
}

fn is_script(project: &Path, path: &str) -> bool {
    let looks_it = is_among(SCRIPTS, path) || Path::new(path).extension().is_none();
    let is_file = || project.join(path).symlink_metadata().is_ok_and(|found| found.is_file());
    looks_it && files::is_inside(Path::new(path)) && is_file()
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// The commands of a target, and one that makes each of the targets that it needs.
fn recipe(makefile: &str, target: &str) -> Vec<String> {
    let (mut commands, mut is_wanted) = (Vec::new(), false);
    for line in makefile.lines() {
        if line.starts_with('\t') {
            commands.extend(is_wanted.then(|| line.to_owned()));
        } else if let Some((targets, needs)) = line.split_once(':') {
            is_wanted = targets.split_whitespace().any(|name| name == target);
            commands.extend(is_wanted.then(|| format!("make {needs}")));
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_followed_from_the_command_and_the_code_under_test_is_none() {
        let project = tempfile::tempdir().unwrap();
        for (path, text) in [
            (
                "package.json",
                "\u{feff}{\"scripts\": {\"pretest\": \"make check\", \"start\": \"node app.js\"}}",
            ),
            (
                "Makefile",
                "check: ready\r\n\t@./ci/all\r\nready:\r\n\tnode fixed.js\r\nrun:\r\n\tsh run.sh\r\n",
            ),
            ("ci/all", "#!/usr/bin/env bash\nnode ci/suite.js && make check\n"),
            ("ci/suite.js", "require('app.js')"),
            ("app.js", ""),
            ("fixed.js", ""),
            ("run.sh", ""),
        ] {
            files::write(&project.path().join(path), text).unwrap();
        }

        let launchers = Launchers::new("npm test", project.path(), |path| path == "fixed.js");

        assert_eq!(Vec::from_iter(&launchers.scripts), ["ci/all", "ci/suite.js"]);
        for path in ["GNUmakefile", "web/package.json", ".cargo/config.toml", "ci/all"] {
            assert!(launchers.holds(Path::new(path)), "{path}");
        }
        assert!(!launchers.holds(Path::new("src/config.toml")));
    }
}
