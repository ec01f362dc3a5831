//! The well-known formatters.

use std::path::Path;

pub struct BuiltIn {
    pub name: &'static str,
    pub command: &'static str,
    /// Lists, each separated by spaces.
    pub extensions: &'static [&'static str],
    /// The files that show that a project uses it. With none, any project does.
    pub signs: &'static [&'static str],
}

const WEB: &str = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .json .jsonc .css";

pub const BUILT_IN: [BuiltIn; 10] = [
    BuiltIn {
        name: "biome",
        command: "biome format --write $FILE",
        extensions: &[WEB],
        signs: &["biome.json", "biome.jsonc"],
    },
    BuiltIn {
        name: "clang-format",
        command: "clang-format -i $FILE",
        extensions: &[".c .h .cc .cpp .cxx .hh .hpp"],
        signs: &[".clang-format"],
    },
    BuiltIn { name: "dart", command: "dart format $FILE", extensions: &[".dart"], signs: &[] },
    BuiltIn { name: "gofmt", command: "gofmt -w $FILE", extensions: &[".go"], signs: &[] },
    BuiltIn {
        name: "mix",
        command: "mix format $FILE",
        extensions: &[".ex .exs .heex"],
        signs: &[".formatter.exs"],
    },
    BuiltIn {
        name: "prettier",
        command: "prettier --write $FILE",
        extensions: &[WEB, ".scss .less .html .vue .md .mdx .yaml .yml"],
        signs: &["node_modules/.bin/prettier", ".prettierrc", ".prettierrc.json", "prettier.config.js"],
    },
    BuiltIn {
        name: "ruff",
        command: "ruff format $FILE",
        extensions: &[".py .pyi"],
        signs: &["ruff.toml", ".ruff.toml", ".venv/bin/ruff", ".ruff_cache"],
    },
    BuiltIn {
        name: "rustfmt",
        command: "rustfmt --edition $EDITION $FILE",
        extensions: &[".rs"],
        signs: &[],
    },
    BuiltIn { name: "terraform", command: "terraform fmt $FILE", extensions: &[".tf .tfvars"], signs: &[] },
    BuiltIn { name: "zig", command: "zig fmt $FILE", extensions: &[".zig .zon"], signs: &[] },
];

impl BuiltIn {
    pub fn is_used_in(&self, folder: &Path) -> bool {
        self.signs.is_empty() || self.signs.iter().any(|sign| folder.join(sign).exists())
    }
}

/// rustfmt does not look for it, and would take today's syntax for an error.
pub fn rust_edition(file: &Path) -> String {
    for folder in file.ancestors() {
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        for line in manifest.lines().filter(|line| line.starts_with("edition")) {
            if let Some(edition) = line.split('"').nth(1) {
                return edition.to_owned();
            }
        }
    }
    "2021".to_owned()
}
