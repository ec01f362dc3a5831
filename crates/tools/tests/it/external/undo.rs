use std::os::unix::fs::{MetadataExt, PermissionsExt};

use counsel_tools::snapshot::{MAX_FILE_BYTES, Restored};

use super::snapshots::Project;

fn kept(outcome: &Restored) -> Vec<&str> {
    outcome.kept.iter().map(|kept| kept.path.as_str()).collect()
}

async fn undo_and_redo_are_exact(project: &Project, line: &str) {
    let original = project.state();
    let (before, after) = project.turn(line).await;
    let changed = project.state();
    for (from, to, expected) in [(&after, &before, &original), (&before, &after, &changed)] {
        let outcome = project.snapshots.restore(from, to).await.unwrap();
        assert_eq!(outcome.kept, [], "{line}");
        assert_eq!(&project.state(), expected, "{line}");
    }
}

#[tokio::test]
async fn files_modes_links_and_folders_go_back_and_forth() {
    let project = Project::new(&[]);
    for line in [
        "mkdir -p a/b dir; echo 1 > a/b/c; echo 2 > dir/x; echo 3 > run; printf '\\0\\377' > bin; : > empty",
        "chmod +x run; ln -s a/b link; ln -s nowhere dangling; printf '\\1' >> bin",
        "rm -r dir; echo file > dir; rm empty; mkdir empty; echo 4 > empty/inner",
        "rm link run; echo 5 > link; ln -s a run; mv a/b moved; rmdir a; ln -s moved a",
        "chmod 600 bin; mkdir -m 700 private; echo 6 > private/key; chmod 400 private/key",
        "chmod 750 bin; echo 7 > dir; chmod 640 dir",
        "rm -rf ./*",
    ] {
        undo_and_redo_are_exact(&project, line).await;
    }
}

#[tokio::test]
async fn odd_names_go_back_and_forth() {
    let project = Project::new(&[]);
    let line = r#"for f in -rf 'a b' 'q"uote' 'back\slash' '*' ':(top)' 日本 git~1 .gitmodules "$(printf 'new\nline')"; do echo x > "./$f"; done
                  echo x > "$(printf 'latin\351')" || true"#;
    undo_and_redo_are_exact(&project, line).await;
}

#[tokio::test]
async fn bytes_stay_exact_and_the_users_repository_is_not_touched() {
    let attributes = "* text=auto eol=lf ident filter=upper\n";
    let project = Project::new(&[
        (".gitattributes", attributes),
        (".gitignore", "*.log"),
        ("x.log", ""),
        ("run.bat", "$Id$\r\nb\n"),
    ]);
    project.sh(
        "git init -q; git add .; git config core.autocrlf true; git config filter.upper.clean 'tr a-z A-Z'
         git config core.fsmonitor 'touch .git/monitor-ran'",
    );
    let repository = || {
        project
            .state()
            .into_iter()
            .filter(|(path, _)| path.starts_with(project.root.join(".git")))
            .collect::<Vec<_>>()
    };
    let untouched = repository();
    undo_and_redo_are_exact(&project, "printf 'c\\r\\n' >> run.bat").await;
    assert_eq!(repository(), untouched);
}

#[tokio::test]
async fn later_edits_are_merged_or_their_file_is_left_alone() {
    let lines = "1\n2\n3\n4\n5\n6\n";
    let project = Project::new(&[("merged", lines), ("conflict", lines), ("removed", lines), ("other", "")]);
    project.sh("chmod 600 merged");
    let (before, after) = project.turn("for f in merged conflict created; do printf 'agent\\n2\\n3\\n4\\n5\\n6\\n' > $f; done; rm removed").await;
    project.sh(
        "echo user >> merged; echo user >> created; for f in conflict removed other; do echo user > $f; done",
    );

    let outcome = project.snapshots.restore(&after, &before).await.unwrap();

    assert_eq!(outcome.restored, ["merged"]);
    assert_eq!(kept(&outcome), ["conflict", "created", "removed"]);
    assert_eq!(project.read("merged"), format!("{lines}user\n"));
    assert_eq!(project.root.join("merged").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(
        ["conflict", "created", "removed", "other"].iter().all(|path| project.read(path).ends_with("user\n"))
    );
}

#[tokio::test]
async fn a_file_that_was_left_out_of_one_snapshot_is_never_taken_for_new() {
    let project = Project::new(&[
        (".gitignore", ".env\ncache/\n"),
        (".env", "key"),
        ("cache/deep/x", "x"),
        ("notes", "mine"),
    ]);
    project.write("huge", vec![b'x'; MAX_FILE_BYTES as usize + 1]);
    let (before, after) = project.turn("echo notes > .gitignore; echo small > huge").await;

    for (from, to) in [(&after, &before), (&before, &after)] {
        let outcome = project.snapshots.restore(from, to).await.unwrap();
        assert_eq!(outcome.restored, [".gitignore"]);
        assert_eq!(kept(&outcome), [".env", "cache", "huge", "notes"]);
        assert_eq!(
            [".env", "cache/deep/x", "notes", "huge"].map(|path| project.read(path)),
            ["key", "x", "mine", "small\n"]
        );
    }
}

#[tokio::test]
async fn a_folder_that_became_a_symlink_is_not_followed() {
    let project = Project::new(&[("src/edited", "old\n")]);
    let (before, after) = project.turn("echo new > src/edited; echo new > src/added").await;
    project.sh("mv src ../outside; ln -s ../outside src");

    let outcome = project.snapshots.restore(&after, &before).await.unwrap();

    assert_eq!(kept(&outcome), ["src/edited"]);
    assert_eq!(["../outside/edited", "../outside/added"].map(|path| project.read(path)), ["new\n"; 2]);
}

#[tokio::test]
async fn a_pair_of_partial_snapshots_restores_ignored_files_and_names_what_it_cannot() {
    let project =
        Project::new(&[(".gitignore", "*.ini"), ("a.ini", "mine"), (".git/config", "mine"), ("other", "")]);
    project.sh("chmod 600 a.ini");
    let files = ["a.ini", ".git/config", "new/file", "huge", "../outside"];
    let line = format!(
        "rm a.ini; mkdir new; for f in .git/config new/file other ../outside; do echo agent > $f; done
         head -c {} /dev/zero > huge",
        MAX_FILE_BYTES + 1
    );
    let (before, after) = project.edit(&files, &line).await;

    let outcome = project.snapshots.restore(&after, &before).await.unwrap();

    assert_eq!(outcome.restored, [".git/config", "a.ini", "new/file"]);
    let reasons: Vec<&str> = outcome.kept.iter().map(|kept| kept.reason.as_str()).collect();
    assert_eq!(reasons, ["files outside the project are not recorded", "files over 10 MB are not recorded"]);
    assert_eq!(["a.ini", ".git/config", "other"].map(|path| project.read(path)), ["mine", "mine", "agent\n"]);
    assert_eq!(project.root.join("a.ini").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn an_ignored_file_that_a_command_changed_is_named() {
    let project = Project::new(&[(".gitignore", "*.ini"), ("a.ini", "mine"), ("b.ini", "mine")]);
    let (before, after) = project.turn("echo agent > a.ini").await;
    assert_eq!(kept(&project.snapshots.restore(&after, &before).await.unwrap()), ["a.ini"]);
}

#[tokio::test]
async fn hard_links_stay_together() {
    let project = Project::new(&[("a", "old\n")]);
    project.sh("ln a ../twin");
    undo_and_redo_are_exact(&project, "echo new >> a").await;
    assert_eq!(project.root.join("a").metadata().unwrap().nlink(), 2);
}

#[tokio::test]
async fn a_project_whose_folder_was_removed_comes_back() {
    let project = Project::new(&[("src/a", "kept")]);
    let (before, after) = project.turn("rm -r ../project").await;
    project.snapshots.restore(&after, &before).await.unwrap();
    assert_eq!(project.read("src/a"), "kept");
}
