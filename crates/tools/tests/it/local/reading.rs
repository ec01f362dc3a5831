use std::fs::File;
use std::time::SystemTime;

use counsel_tools::{Attached, list_files, quote_is_in_file};
use serde_json::json;

use super::{Project, assert_has, needed, run};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01";

#[tokio::test]
async fn a_file_is_read_a_page_at_a_time() {
    let project = Project::new();
    project.write("f", "\u{FEFF}one\r\ntwo\r\nthree");
    let read = async |offset, limit| {
        project.call("read", json!({ "filePath": "f", "offset": offset, "limit": limit })).await
    };
    assert_has(&read(1, 2).await.unwrap().text, "\n1: one\n2: two\n\n(Lines 1-2 of 3. Go on with offset=3)");
    assert_has(&read(3, 9).await.unwrap().text, "\n3: three\n\n(End: 3 lines in all)");
    assert_has(&read(4, 1).await.unwrap_err().to_string(), "offset 4 is past the end, at line 3");
    project.write("f", "");
    assert_has(&read(0, 0).await.unwrap().text, "(End: 0 lines in all)");
}

#[tokio::test]
async fn long_lines_and_large_files_are_cut() {
    let project = Project::new();
    project.write("line", "é".repeat(6 << 20) + "\nnext\n");
    let text = project.ok("read", json!({ "filePath": "line" })).await.text;
    assert_has(
        &text,
        "é... (line cut at 2000 characters; for more of it, read with offset=1 and limit=1)\n2: next\n",
    );
    project.write("wide", ("x".repeat(999) + "\n").repeat(100));
    assert_has(&project.ok("read", json!({ "filePath": "wide" })).await.text, "(Lines 1-51 of 100.");
    assert_has(&project.ok("grep", json!({ "pattern": "next" })).await.text, "a line over 4 MB: 1");
}

#[tokio::test]
async fn folders_are_listed_media_attached_and_the_rest_refused() {
    let project = Project::new();
    project.write("d/shot.jpg", PNG);
    project.write("d/sub/paper.pdf", "%PDF-1.7");
    project.write("tall.png", [&PNG[..20], &9000_u32.to_be_bytes()].concat());
    project.write("heavy.png", [PNG, &vec![0; 4 << 20]].concat());
    project.write("a.out", b"\x7fELF\0");
    project.bash("mkfifo pipe").await;
    assert_has(&project.ok("read", json!({ "filePath": "d" })).await.text, "\nshot.jpg\nsub/\n");
    for (name, mime) in [("d/shot.jpg", "image/png"), ("d/sub/paper.pdf", "application/pdf")] {
        assert_eq!(project.ok("read", json!({ "filePath": name })).await.attachments[0].mime, mime);
        assert!(
            matches!(project.tools.attach(name, None, None), Ok(Attached::Media(media)) if media.mime == mime)
        );
    }
    let refused = [
        ("tall.png", "8000 pixels"),
        ("heavy.png", "3.75 MB"),
        ("a.out", "binary"),
        ("pipe", "not a regular file"),
        ("/dev/zero", "not a regular file"),
        ("d/Shot.png", "Its folder has: shot.jpg"),
    ];
    for (name, cause) in refused {
        assert_has(&project.error("read", json!({ "filePath": name })).await, cause);
    }
}

#[tokio::test]
async fn glob_finds_the_newest_and_skips_what_git_ignores() {
    let project = Project::new();
    project.write(".gitignore", "target/\nmade.rs\n");
    for name in ["src/deep/b.rs", "src/a.rs", ".github/c.yml", "target/d.rs", "made.rs", ".git/e.rs"] {
        project.write(name, "");
    }
    File::open(project.path("src/a.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let root = format!("{}/", project.tools.root.display());
    let glob =
        async |pattern: &str| project.ok("glob", json!({ "pattern": pattern })).await.text.replace(&root, "");
    assert_eq!(glob("*.rs").await, "src/deep/b.rs\nsrc/a.rs");
    assert_eq!(glob("./src/*.rs").await, "src/a.rs");
    assert_eq!(glob(&format!("{root}src/**/b.{{rs,c}}")).await, "src/deep/b.rs");
    assert_eq!(glob("**/*.yml").await, ".github/c.yml");
    assert_eq!(glob("target/*").await, "target/d.rs");
    assert_eq!(glob("src/*.c").await, "No files found.");
    assert_eq!(
        list_files(&project.tools.root, 9),
        [".github/c.yml", ".gitignore", "src/a.rs", "src/deep/b.rs"]
    );
}

#[tokio::test]
async fn a_rule_that_ignores_everything_hides_neither_a_repository_below_it_nor_a_named_folder() {
    let project = Project::new();
    project.write("../.gitignore", "*\n");
    project.write(".git/HEAD", "");
    project.write(".venv/.gitignore", "*\n");
    for name in ["main.py", ".venv/lib/dep.py"] {
        project.write(name, "needle\n");
    }
    assert_eq!(list_files(&project.tools.root, 9), ["main.py"]);
    for (path, found) in [(".", "main.py"), (".venv/lib", "dep.py")] {
        let output = project.ok("grep", json!({ "pattern": "needle", "path": path })).await;
        assert!(output.text.starts_with("Found 1 match") && output.text.contains(found), "{}", output.text);
    }
}

#[tokio::test]
async fn grep_groups_matches_and_counts_those_left_out() {
    let project = Project::new();
    let path = project.write("a.txt", "\u{FEFF}needle\r\nhay\r\n");
    project.write("b.rs", "needle\n".repeat(150));
    project.bash("mkfifo pipe").await;
    let output = project.ok("grep", json!({ "pattern": "^needle$", "include": "*.{txt,md}" })).await;
    assert_eq!(output.text, format!("Found 1 match\n{}:\n  Line 1: needle", path.display()));
    let output = project.ok("grep", json!({ "pattern": "needle" })).await;
    assert_eq!(output.metadata, json!({ "matches": 151, "truncated": true }));
    assert!(output.text.ends_with("Line 99: needle"));
    assert_has(&project.error("grep", json!({ "pattern": "f(" })).await, "unclosed group");
    assert_has(&project.error("grep", json!({ "pattern": "f", "path": "absent" })).await, "Cannot search");
}

#[tokio::test]
async fn grep_shows_no_file_that_read_would_ask_for() {
    let project = Project::new();
    project.write("api/.env.local", "KEY=secret\n");
    project.write(".env.example", "KEY=sample\n");
    project.write("../outside/keys", "KEY=secret\n");
    project.link("inner", "api/.env.local");
    project.link("outer", "../outside");
    let text = project.ok("grep", json!({ "pattern": "KEY" })).await.text;
    assert!(
        text.contains("sample") && text.contains("need permission") && !text.contains("secret"),
        "{text}"
    );
    let named = project.prepare("grep", json!({ "pattern": "KEY", "path": "inner" })).await.unwrap();
    assert_eq!(needed(&named, "read"), ["api/.env.local", "inner"]);
    let mut ruled = project.prepare("grep", json!({ "pattern": "KEY" })).await.unwrap();
    ruled.guard_reads(|_| false);
    assert_has(&run(ruled).await.unwrap().text, "No matches");
}

#[test]
fn a_quote_counts_only_inside_the_project() {
    let project = Project::new();
    project.write("a.py", "def f():\r\n    return 1\r\n");
    project.write("../outside/b", "return 1");
    project.link("link", "../outside/b");
    let check = |path, quote| quote_is_in_file(&project.tools.root, path, quote);
    assert!(check("a.py", "f():\n    return 1"));
    for (path, quote) in [
        ("a.py", "return 2"),
        ("a.py", " \n"),
        ("link", "return 1"),
        ("../outside/b", "return 1"),
        (".", "a"),
    ] {
        assert!(!check(path, quote), "{path} {quote:?}");
    }
}

#[tokio::test]
async fn grep_shows_each_line_of_context_once_or_only_names_the_files() {
    let project = Project::new();
    project.write("a", "1\n2\nhit\n4\nhit\n6\n7\n8\nhit\n");
    project.write("b", "hit\n");

    let around = project.ok("grep", json!({ "pattern": "hit", "path": "a", "context": 1 })).await.text;
    let lines: Vec<&str> = around.lines().skip(2).map(|line| line.trim_start_matches("  Line ")).collect();
    assert_eq!(lines, ["2- 2", "3: hit", "4- 4", "5: hit", "6- 6", "8- 8", "9: hit"]);
    assert_has(&around, "Found 3 matches");

    let files = project.ok("grep", json!({ "pattern": "hit", "filesOnly": true })).await.text;
    assert_eq!(
        files,
        format!("Found 2 files\n{}\n{}", project.path("a").display(), project.path("b").display())
    );
}
