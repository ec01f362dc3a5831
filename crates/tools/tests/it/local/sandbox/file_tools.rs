//! The file tools keep the sandbox's limits.

use serde_json::json;

use super::super::{assert_has, run};
use super::{Confined, SECRET};

#[tokio::test]
async fn they_write_only_what_a_command_could() {
    let mut confined = Confined::new(true).await;
    confined.link("link", "../outside");
    confined.ok("write", json!({ "filePath": "new/b.txt", "content": "b" })).await;
    for path in ["../outside/new", "link/new", ".git/hooks/pre-commit", ".git/config", "counsel.json"] {
        assert_has(&confined.error("write", json!({ "filePath": path, "content": "x" })).await, "sandbox");
    }
    let patch =
        "*** Begin Patch\n*** Update File: a.txt\n*** Move to: ../outside/a.txt\n@@\n-a\n+b\n*** End Patch";
    assert_has(&confined.error("apply_patch", json!({ "patchText": patch })).await, "sandbox");
    assert!(!confined.home("new").exists() && !confined.home("a.txt").exists());

    confined.change(|policy| policy.read_only = true);
    assert_has(&confined.error("write", json!({ "filePath": "c.txt", "content": "c" })).await, "planning");
}

#[tokio::test]
async fn a_folder_that_becomes_a_link_while_the_user_is_asked_is_not_written() {
    let confined = Confined::new(true).await;
    let prepared =
        confined.prepare("write", json!({ "filePath": "later/new", "content": "x" })).await.unwrap();
    confined.link("later", "../outside");
    assert_has(&run(prepared).await.unwrap_err().to_string(), "sandbox");
}

#[tokio::test]
async fn they_show_nothing_that_is_hidden() {
    let confined = Confined::new(true).await;
    confined.link("key", "../outside/.ssh/id_test");
    for path in ["../outside/.ssh/id_test", "../outside/.ssh", "key", "/proc/self/environ"] {
        assert_has(&confined.error("read", json!({ "filePath": path })).await, "sandbox hides");
        assert_has(&confined.error("grep", json!({ "pattern": ".", "path": path })).await, "sandbox hides");
    }
    let edit = json!({ "filePath": "key", "oldString": "made", "newString": "x" });
    assert_has(&confined.error("edit", edit).await, "sandbox hides");

    let found = confined.ok("grep", json!({ "pattern": "e", "path": "../outside" })).await.text;
    assert!(found.contains("plain notes") && !found.contains(SECRET), "{found}");
    let listed = confined.ok("glob", json!({ "pattern": "../outside/**" })).await.text;
    assert!(listed.contains("notes") && !listed.contains("id_test"), "{listed}");
}

#[tokio::test]
async fn a_line_that_redirects_to_a_file_outside_always_asks() {
    let confined = Confined::new(true).await;
    for (line, asks) in [
        ("echo hi > ../outside/made", true),
        ("(echo hi) >> made", true),
        ("sh -c 'echo hi &> made'", true),
        ("echo hi > /dev/null 2>&1 < a.txt", false),
    ] {
        let prepared =
            confined.prepare("bash", json!({ "command": line, "outside": "It must." })).await.unwrap();
        let need = &prepared.needs[0];
        assert_eq!((need.permission.as_str(), need.force_ask), ("unsandboxed", asks), "{line}");
    }
}
