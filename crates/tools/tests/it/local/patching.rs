use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{Project, assert_has, needed, run};

pub fn patch(body: &str) -> Value {
    json!({ "patchText": format!("*** Begin Patch\n{body}\n*** End Patch\n") })
}

#[tokio::test]
async fn one_patch_adds_moves_and_deletes() {
    let project = Project::new();
    fs::set_permissions(project.write("old.sh", "a\nb\n"), Permissions::from_mode(0o750)).unwrap();
    project.write("gone", b"\0binary");
    let body = "*** Add File: d/new\n+x\n\n*** Update File: old.sh\n*** Move to: e/new.sh\n@@\n a\n-b\n+c\n*** Delete File: gone";
    let prepared = project.prepare("apply_patch", patch(body)).await.unwrap();
    assert_eq!(needed(&prepared, "edit"), ["d/new", "old.sh", "e/new.sh", "gone"]);
    let output = run(prepared).await.unwrap();
    assert_eq!(output.text, "Created d/new.\nDeleted old.sh.\nCreated e/new.sh.\nDeleted gone.");
    assert_eq!([project.text("d/new"), project.text("e/new.sh")], ["x\n", "a\nc\n"]);
    assert_eq!(project.path("e/new.sh").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(!project.path("old.sh").exists() && !project.path("gone").exists());
}

#[tokio::test]
async fn hunks_land_where_they_say_and_keep_the_files_style() {
    let cases: &[(&[u8], &str, &[u8])] = &[
        (b"\xEF\xBB\xBFone\r\ntwo\r\n", "@@\n one\n-two\n+2\n+3", b"\xEF\xBB\xBFone\r\n2\r\n3\r\n"),
        (b"caf\xE9\nold\n", " caf\u{FFFD}\n-old\n+new", b"caf\xE9\nnew\n"),
        (b"def a():\n  x\ndef b():\n  x\n", "@@ def b():\n-  x\n+  y", b"def a():\n  x\ndef b():\n  y\n"),
        (b"def a():\n  x\n  z\n", "@@ def a\n-  x\n+  y\n@@ def a\n-  z", b"def a():\n  y\n"),
        (b"x\ny\nx\n", "@@\n-x\n+z\n*** End of File", b"x\ny\nz\n"),
        (b"a\n\nb\n", "@@ -1,3 +1,3 @@\r\n a\r\n\r\n-b\r\n+c", b"a\n\nc\n"),
        (b"a", "@@\n+b", b"a\nb"),
        (b"a\nb", "@@\n-b\n@@\n+c", b"a\nc"),
        (b"a\nc\n", "@@ a\n+b", b"a\nb\nc\n"),
    ];
    for (before, hunks, after) in cases {
        let project = Project::new();
        project.write("f", before);
        project.ok("apply_patch", patch(&format!("*** Update File: f\n{hunks}"))).await;
        assert_eq!(
            project.bytes("f").escape_ascii().to_string(),
            after.escape_ascii().to_string(),
            "{hunks}"
        );
    }
}

#[tokio::test]
async fn a_patch_that_fails_anywhere_changes_nothing() {
    let cases = [
        ("*** Update File: f\n-missing\n+y", "hunk 1 was not found"),
        ("*** Update File: f\n-x\n+y", "fits several places"),
        ("*** Update File: f\nx", "line 8 should be"),
        ("*** Update File: f", "has no changes"),
        ("*** Update File: f\n*** Move to: g", "exists already"),
        ("*** Delete File: absent", "does not exist"),
        ("*** Add File: clash\n+a\n*** Add File: clash/inner\n+b", "Nothing was written"),
    ];
    for (last, cause) in cases {
        let project = Project::new();
        project.write("f", "x\nx\n");
        project.write("g", "old\n");
        let body = format!("*** Add File: d/e/new\n+a\n*** Update File: g\n-old\n+new\n{last}");
        assert_has(&project.error("apply_patch", patch(&body)).await, cause);
        assert_eq!([project.text("f"), project.text("g")], ["x\nx\n", "old\n"]);
        assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2, "{last}");
    }
}

#[tokio::test]
async fn a_patch_that_was_cut_off_is_refused() {
    let input = json!({ "patchText": "*** Begin Patch\n*** Add File: f\n+half" });
    assert_has(&Project::new().error("apply_patch", input).await, "`*** End Patch` is missing");
}
