use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{Project, assert_has, run};

fn edit(old: &str, new: &str) -> Value {
    json!({ "filePath": "f", "oldString": old, "newString": new })
}

#[tokio::test]
async fn an_edit_changes_only_what_it_names() {
    let cases: &[(&[u8], &str, &str, &[u8])] = &[
        (b"\xEF\xBB\xBFone\r\ntwo\r\n", "one\ntwo", "one\n2\n3", b"\xEF\xBB\xBFone\r\n2\r\n3\r\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nC\nD", b"A\r\nb\nC\r\nD\n"),
        (b"a\nb\n", "a\r\nb", "a\r\nB", b"a\nB\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"caf\xE9\nold\n", "old", "new", b"caf\xE9\nnew\n"),
        (b"caf\xE9 old\n", "caf\u{FFFD} old", "caf\u{FFFD} new", b"caf\xE9 new\n"),
        (b"x = 1\n", "1", "$& \\1", b"x = $& \\1\n"),
        (
            b"    if a:\n        b\n",
            "if a:\n    b",
            "if a:\n    b\n    if c:\n        d",
            b"    if a:\n        b\n        if c:\n            d\n",
        ),
        (
            b"\tif a {\n\t\tb\n\t}\n",
            "    if a {\n        b\n",
            "    if a {\n        b\n            c\n",
            b"\tif a {\n\t\tb\n\t\t\tc\n\t}\n",
        ),
        (b"keep  \nold\n", "keep\nold", "keep\nnew", b"keep  \nnew\n"),
        (
            "say \u{201C}hi\u{201D}\nold".as_bytes(),
            "say \"hi\"\nold",
            "say \"hi\"\nnew",
            "say \u{201C}hi\u{201D}\nnew".as_bytes(),
        ),
    ];
    for (before, old, new, after) in cases {
        let project = Project::new();
        project.write("f", before);
        project.ok("edit", edit(old, new)).await;
        assert_eq!(project.bytes("f").escape_ascii().to_string(), after.escape_ascii().to_string());
    }
}

#[tokio::test]
async fn an_edit_that_would_guess_or_destroy_is_refused() {
    let cases: &[(&[u8], &str, &str, &str)] = &[
        (b"x\ny\nx\n", "x", "z", "several places, such as lines 1, 3"),
        (b"aaa\n", "aa", "b", "several places"),
        (b"  a\n  b\n\ta\n\tb\n", "a\nb", "c", "several places"),
        (b"if a:\n    b\nc\n", "if a:\nb\nc", "if a:\nB\nc", "indented differently"),
        (
            b"fn main() {\n    two();\n",
            "fn main() {\n    one();",
            "",
            "nearest text is:\n1: fn main() {\n2:     two();",
        ),
        (b"text\n", "", "new", "oldString is empty"),
        (b"text\n", "text", "text", "the same"),
        (b"a caf\xE9 b\n", "a caf\u{FFFD} b", "x caf\u{FFFD} y", "not UTF-8"),
        (b"caf\xE9\nold\n", "old", "th\u{E9}", "mix two encodings"),
        (b"a\0b", "a", "c", "binary"),
        (b"\xFF\xFEa\0", "a", "c", "UTF-16"),
    ];
    for (before, old, new, cause) in cases {
        let project = Project::new();
        project.write("f", before);
        assert_has(&project.error("edit", edit(old, new)).await, cause);
        assert_eq!(project.bytes("f"), *before);
    }
}

#[tokio::test]
async fn replacing_all_reports_a_diff() {
    let project = Project::new();
    let path = project.write("f", "x\ny\nx\n");
    let input = json!({ "filePath": "f", "oldString": "x", "newString": "z", "replaceAll": true });
    let prepared = project.prepare("edit", input).await.unwrap();
    assert_has(prepared.needs[0].metadata["diff"].as_str().unwrap(), "@@ -1,3 +1,3 @@\n-x\n+z\n y\n-x\n+z\n");
    assert_eq!(project.text("f"), "x\ny\nx\n");
    assert_eq!(prepared.writes(), Some(vec![path.clone()]));
    let output = run(prepared).await.unwrap();
    assert_eq!((project.text("f").as_str(), output.changed), ("z\ny\nz\n", vec![path]));
    assert_eq!(output.metadata["filediff"]["additions"], 2);
}

#[tokio::test]
async fn an_overwrite_keeps_bom_endings_mode_and_symlink() {
    let project = Project::new();
    let path = project.write("real.bat", b"\xEF\xBB\xBFone\r\ntwo\r\n");
    fs::set_permissions(&path, Permissions::from_mode(0o751)).unwrap();
    project.link("f", "real.bat");
    project.ok("write", json!({ "filePath": "f", "content": "1\n2\n3\n" })).await;
    assert_eq!(project.bytes("real.bat"), b"\xEF\xBB\xBF1\r\n2\r\n3\r\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert!(project.path("f").is_symlink());
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2);
}

#[tokio::test]
async fn a_new_file_gets_its_folders_and_the_usual_mode() {
    let project = Project::new();
    project.ok("write", json!({ "filePath": "a/b/c.bat", "content": "x\r\n" })).await;
    assert_eq!(project.text("a/b/c.bat"), "x\r\n");
    let usual = project.write("usual", "").metadata().unwrap().permissions();
    assert_eq!(project.path("a/b/c.bat").metadata().unwrap().permissions(), usual);
}

#[tokio::test]
async fn a_file_that_changed_since_it_was_read_must_be_read_again() {
    let project = Project::new();
    project.write("f", "one\n");
    project.ok("read", json!({ "filePath": "f" })).await;
    project.write("f", "one\nmine\n");
    assert_has(&project.error("edit", edit("one", "1")).await, "changed since you read it");
    assert_has(&project.error("write", json!({ "filePath": "./f", "content": "" })).await, "changed since");
    project.ok("read", json!({ "filePath": "f" })).await;
    project.ok("edit", edit("one", "1")).await;
    project.ok("edit", edit("1", "2")).await;
    assert_eq!(project.text("f"), "2\nmine\n");
}

#[tokio::test]
async fn what_changes_while_the_user_is_asked_is_left_alone() {
    let project = Project::new();
    project.write("f", "one\n");
    let edit = project.prepare("edit", edit("one", "1")).await.unwrap();
    let write = project.prepare("write", json!({ "filePath": "dir/new", "content": "" })).await.unwrap();
    project.write("f", "one\nmine\n");
    project.link("dir", "../outside");
    for prepared in [edit, write] {
        assert_has(&run(prepared).await.unwrap_err().to_string(), "changed while the call waited");
    }
    assert_eq!(project.text("f"), "one\nmine\n");
    assert!(!project.outside().join("new").exists());
}

#[tokio::test]
async fn read_only_huge_and_special_files_are_refused() {
    let project = Project::new();
    fs::set_permissions(project.write("locked", "a"), Permissions::from_mode(0o444)).unwrap();
    fs::File::create(project.path("huge")).unwrap().set_len(1 << 30).unwrap();
    project.bash("mkfifo pipe").await;
    for (name, cause) in
        [("locked", "read-only"), ("huge", "10 MB"), ("pipe", "not a regular file"), (".", "folder")]
    {
        assert_has(&project.error("write", json!({ "filePath": name, "content": "b" })).await, cause);
    }
}
