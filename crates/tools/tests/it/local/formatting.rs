use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use counsel_tools::Formatter;
use serde_json::json;

use super::{Project, assert_has};

#[tokio::test]
async fn a_formatter_runs_after_an_edit_and_its_failure_loses_nothing() {
    let mut project = Project::new();
    let formatter = |name: &str, script: &str| Formatter {
        name: name.to_owned(),
        command: ["sh", "-c", script, "sh", "$FILE"].map(str::to_owned).into(),
        extensions: vec![format!(".{name}")],
        environment: vec![("MARK".to_owned(), "tidy".to_owned())],
    };
    project.tools.formatters =
        vec![formatter("ok", "echo $MARK >> \"$1\""), formatter("bad", "echo syntax >&2; exit 2")];
    let output = project.ok("write", json!({ "filePath": "a $(b).ok", "content": "one\n" })).await;
    assert_has(&output.text, "A formatter then changed it");
    project.ok("edit", json!({ "filePath": "a $(b).ok", "oldString": "one", "newString": "1" })).await;
    assert_eq!(project.text("a $(b).ok"), "1\ntidy\ntidy\n");
    assert_has(&project.ok("write", json!({ "filePath": "a.bad", "content": "x" })).await.text, "2\nsyntax");
    assert_eq!(project.text("a.bad"), "x");
}

#[tokio::test]
async fn a_built_in_formatter_runs_only_in_a_project_that_uses_it() {
    let mut project = Project::new();
    project.tools.formatters = Formatter::built_in();
    let program = project.write("node_modules/.bin/biome", "#!/bin/sh\necho formatted > \"$3\"\n");
    fs::set_permissions(program, Permissions::from_mode(0o755)).unwrap();
    project.ok("write", json!({ "filePath": "src/a.ts", "content": "raw\n" })).await;
    assert_eq!(project.text("src/a.ts"), "raw\n");
    project.write("biome.json", "{}");
    project.ok("write", json!({ "filePath": "src/a.ts", "content": "raw\n" })).await;
    assert_eq!(project.text("src/a.ts"), "formatted\n");
}

#[tokio::test]
async fn an_untrusted_project_gets_only_formatters_that_run_none_of_its_code() {
    let cases = [
        ("../outside/prettier", ".prettierrc", r#"{"semi": false}"#, true),
        ("../outside/prettier", "package.json", r#"{"name": "a"}"#, true),
        ("../outside/rustfmt", "rust-toolchain.toml", "[toolchain]\nchannel = 'stable'", true),
        (
            "../outside/prettier",
            ".prettierrc",
            r#"{"overrides": [{"options": {"plugins": ["./a.js"]}}]}"#,
            false,
        ),
        ("../outside/prettier", ".prettierrc", "plugins: [./a.js]", false),
        ("../outside/prettier", "src/prettier.config.mjs", "", false),
        ("../outside/prettier", "package.json", r#"{"prettier": "./a.js"}"#, false),
        ("../outside/rustfmt", "rust-toolchain.toml", "[toolchain]\npath = 'here'", false),
        ("../outside/npx", "README", "", false),
        ("tools/format", "README", "", false),
    ];
    for (program, config, content, runs) in cases {
        let mut project = Project::new();
        let script = project.write(program, "#!/bin/sh\necho formatted > \"$1\"\n");
        fs::set_permissions(script, Permissions::from_mode(0o755)).unwrap();
        project.write(config, content);
        project.tools.trusted = false;
        let command = vec![program.to_owned(), "$FILE".to_owned()];
        project.tools.formatters =
            vec![Formatter { command, extensions: vec![".x".to_owned()], ..Formatter::default() }];

        let output = project.ok("write", json!({ "filePath": "src/a.x", "content": "raw\n" })).await;

        assert_eq!(
            project.text("src/a.x") == "formatted\n",
            runs,
            "{program} with {config}: {}",
            output.text
        );
        assert_eq!(output.text.contains("counsel trust"), !runs);
    }
}

#[tokio::test]
async fn a_built_in_formatter_is_not_taken_from_an_untrusted_project() {
    let mut project = Project::new();
    project.tools.formatters = Formatter::built_in();
    project.tools.trusted = false;
    for (program, file) in [("node_modules/.bin/prettier", "a.md"), (".venv/bin/ruff", "a.py")] {
        let script = project.write(program, "#!/bin/sh\ntouch ran\n");
        fs::set_permissions(script, Permissions::from_mode(0o755)).unwrap();
        project.ok("write", json!({ "filePath": file, "content": "a\n" })).await;
    }
    assert!(!project.path("ran").exists());
}
