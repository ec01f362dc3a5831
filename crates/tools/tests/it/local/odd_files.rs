//! Long lines, stray NULs, names that look alike and hard links.

use std::fs;

use counsel_tools::Attached;
use serde_json::json;

use super::{Project, assert_has, needed};

#[tokio::test]
async fn the_far_part_of_a_long_line_is_reached_by_grep_and_by_reading_it_alone() {
    let project = Project::new();
    let filler = "é and so on ".repeat(300);
    project.write(
        "a.json",
        format!("{{{filler}\"port\": 1,{filler}\"port\": 2,{filler}end}}\n{}", "x".repeat(60_000)),
    );

    let found = project.ok("grep", json!({ "pattern": "\"port\"" })).await.text;
    assert!(found.contains("\"port\": 1") && found.contains("\"port\": 2") && found.len() < 1200, "{found}");
    assert_has(&found, "bytes left out) ...");
    assert_has(&project.ok("grep", json!({ "pattern": "end.$" })).await.text, "end}");

    let alone = async |line| {
        project.ok("read", json!({ "filePath": "a.json", "offset": line, "limit": 1 })).await.text
    };
    assert_has(&alone(1).await, "end}\n");
    assert_has(&alone(2).await, "x... (line cut at 51200 characters; grep shows");
}

#[tokio::test]
async fn no_notice_of_a_partial_result_can_be_written_as_content() {
    let project = Project::new();
    let original = format!("{0} far {0}\n{1}", "long ".repeat(500), "line\n".repeat(2500));
    project.write("f", &original);
    let page = project.ok("read", json!({ "filePath": "f" })).await.text;
    let end = project.ok("read", json!({ "filePath": "f", "offset": 2400 })).await.text;
    let found = project.ok("grep", json!({ "pattern": "far" })).await.text;
    let printed = project.bash("cat f").await.text;
    let line_with = |text: &str, part| text.lines().find(|line| line.contains(part)).unwrap().to_owned();
    for copied in [
        line_with(&page, "line cut"),
        line_with(&page, "Go on"),
        line_with(&end, "End"),
        line_with(&found, "left out"),
        line_with(&printed, "truncated"),
    ] {
        let patch = format!("*** Begin Patch\n*** Add File: copy\n+{copied}\n*** End Patch");
        for (tool, input) in [
            ("write", json!({ "filePath": "f", "content": format!("# New\n{copied}\n") })),
            ("edit", json!({ "filePath": "f", "oldString": " far ", "newString": copied })),
            ("apply_patch", json!({ "patchText": patch })),
        ] {
            assert_has(&project.error(tool, input).await, "counsel's notice");
        }
    }
    assert_eq!(project.text("f"), original);
}

#[tokio::test]
async fn a_file_that_already_quotes_a_notice_can_be_edited_and_moved() {
    let project = Project::new();
    project.write("f", "old\n(Lines 1-2 of 3. Go on with offset=3)\n");
    let patch = "*** Begin Patch\n*** Update File: f\n*** Move to: g\n@@\n-old\n+a line cut at 2000 characters\n*** End Patch";
    project.ok("apply_patch", json!({ "patchText": patch })).await;
    assert!(project.text("g").starts_with("a line cut"));
}

#[tokio::test]
async fn an_attachment_is_not_held_to_the_limits_of_a_result() {
    let project = Project::new();
    project.write(
        "f",
        format!("{}last word\n{}last row\n", "long ".repeat(900), "a row of data\n".repeat(5000)),
    );
    let Ok(Attached::Text { text, .. }) = project.tools.attach("f", None, None) else { panic!("not text") };
    assert!(text.contains("last word\n") && text.contains("5002: last row\n"));
}

#[tokio::test]
async fn source_code_with_a_nul_is_text_and_a_binary_file_is_searched_or_counted() {
    let project = Project::new();
    project.write("pair.js", "const glue = '\0';\nfunction needle() {}\n");
    project.write("late.txt", "text\n".repeat(30_000) + "\0\nneedle\n");
    project.write("small.bin", "\0\0\0needle\nneedle\n");
    project.write("large.bin", "\0\0\0\n".repeat(300_000) + "needle hidden");
    project.link("link", "pair.js");

    let found = project.ok("grep", json!({ "pattern": "needle" })).await.text;
    for part in
        ["Found 3 matches", "Line 2: function needle", "Line 30002: needle", "small.bin:\n  Line 1: (a match"]
    {
        assert_has(&found, part);
    }
    let none = project.ok("grep", json!({ "pattern": "hidden" })).await.text;
    assert_has(&none, "are binary and over 1 MB: 1)\n(Files not searched because they are symlinks");
    assert_has(
        &project.ok("grep", json!({ "pattern": "hidden", "path": "large.bin" })).await.text,
        "Found 1",
    );

    project.ok("edit", json!({ "filePath": "pair.js", "oldString": "needle", "newString": "key" })).await;
    assert_has(&project.ok("read", json!({ "filePath": "pair.js" })).await.text, "'\0';\n2: function key");
}

#[tokio::test]
async fn a_name_that_only_looks_the_same_leads_to_the_file_under_its_own_rules() {
    let project = Project::new();
    let (real, typed) = ("cafe\u{301}/It\u{2019}s 8\u{202F}PM\u{200B}.txt", "caf\u{E9}/It's 8 PM.txt");
    project.write(real, "flour\n");
    let prepared = project.prepare("read", json!({ "filePath": typed })).await.unwrap();
    assert_eq!(needed(&prepared, "read"), [real]);
    assert_has(&project.ok("grep", json!({ "pattern": "flour", "path": typed })).await.text, "Found 1");
    project.ok("edit", json!({ "filePath": typed, "oldString": "flour", "newString": "salt" })).await;
    assert_eq!(project.text(real), "salt\n");

    let patch = format!("*** Begin Patch\n*** Update File: {typed}\n*** Move to: {typed}\n*** End Patch");
    project.ok("apply_patch", json!({ "patchText": patch })).await;
    assert_eq!(project.text("cafe\u{301}/It's 8 PM.txt"), "salt\n");
}

#[tokio::test]
async fn several_names_that_look_the_same_are_spelled_out() {
    let project = Project::new();
    project.write("a\u{A0}b", "");
    project.write("a\u{202F}b", "");
    let error = project.error("read", json!({ "filePath": "a b" })).await;
    assert!(error.contains("a\\u{a0}b") && error.contains("a\\u{202f}b"), "{error}");
}

#[tokio::test]
async fn a_write_does_not_go_through_a_hard_link_and_says_so() {
    let project = Project::new();
    fs::hard_link(project.write("f", "old\n"), project.outside().join("store")).unwrap();
    let write = async || project.ok("write", json!({ "filePath": "f", "content": "new\n" })).await.text;
    assert_has(&write().await, "other hard links (1)");
    assert_eq!(project.text("../outside/store"), "old\n");
    assert_eq!(write().await, "Overwrote f.");
}

#[test]
fn saved_output_is_capped_as_a_whole_and_the_oldest_goes_first() {
    let project = Project::new();
    fs::create_dir(&project.tools.spill).unwrap();
    for age in 1..=5 {
        let file = fs::File::create(project.tools.spill.join(format!("tool_{age}"))).unwrap();
        file.set_len(32 << 20).unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(age * 60)).unwrap();
    }
    assert!(project.tools.bound(&"line\n".repeat(3000)).spill.is_some());
    let left = [1, 2, 3, 4, 5].map(|age| project.tools.spill.join(format!("tool_{age}")).exists());
    assert_eq!(left, [true, true, true, false, false]);
}
