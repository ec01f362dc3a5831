//! The files that decide what the test command runs, and that may also hold a part of a fix, such as a `Makefile`.

use std::path::Path;

use counsel_advisor::test_files::is_among;

const NAMES: &str = "GNUmakefile makefile Makefile *.mk justfile Justfile Taskfile.y*ml Rakefile package.json .npmrc \
    .yarnrc* bunfig.toml deno.json* vite.config.* babel.config.* .babelrc* pyproject.toml setup.cfg hatch.toml \
    Cargo.toml CMakeLists.txt meson.build pom.xml mvnw build.gradle* gradlew composer.json mix.exs";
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
/// No list has every launcher. But no language can load this as a test, so a command that passes with it runs none.
pub const BROKEN_TEST: &str = ")(";

/// `project` has the parent's files. A new launcher that is not read unasked does nothing until another names it.
pub fn is_launcher(project: &Path, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    READ_UNASKED.iter().any(|it| Path::new(it) == path)
        || (is_among(NAMES, &name) && project.join(path).symlink_metadata().is_ok())
}
