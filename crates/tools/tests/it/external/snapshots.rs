use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use counsel_tools::snapshot::{Error, FileStatus, MAX_FILE_BYTES, Snapshots};
use tempfile::TempDir;

pub struct Project {
    pub folder: TempDir,
    pub root: PathBuf,
    pub snapshots: Snapshots,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().join("project");
        fs::create_dir(&root).unwrap();
        let snapshots = Snapshots::new(&folder.path().join("data"), &root, Some(folder.path()));
        let project = Self { folder, root, snapshots };
        for (path, content) in files {
            project.write(path, content);
        }
        project
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn sh(&self, line: &str) {
        let mut shell = Command::new("sh");
        shell
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.folder.path());
        let output = shell.args(["-ec", line]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub async fn take(&self) -> String {
        self.snapshots.take().await.unwrap()
    }

    /// The snapshots before and after a shell line.
    pub async fn turn(&self, line: &str) -> (String, String) {
        let before = self.take().await;
        self.sh(line);
        (before, self.take().await)
    }

    /// The snapshots of just `files` before and after a shell line.
    pub async fn edit(&self, files: &[&str], line: &str) -> (String, String) {
        let files: Vec<PathBuf> = files.iter().map(|file| self.root.join(file)).collect();
        let before = self.snapshots.take_files(&files).await.unwrap();
        self.sh(line);
        (before, self.snapshots.take_files(&files).await.unwrap())
    }

    async fn changed_by(&self, line: &str) -> Vec<String> {
        let (before, after) = self.turn(line).await;
        self.snapshots.changes(&before, &after).await.unwrap().into_iter().map(|change| change.path).collect()
    }

    /// Every path, `.git` included, with its type, its permissions, and its content.
    pub fn state(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let entries = ignore::WalkBuilder::new(&self.root).standard_filters(false).build().flatten();
        let describe = |path: PathBuf| {
            let link = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
            let content = link.or_else(|_| fs::read(&path)).unwrap_or_default();
            let mode = path.symlink_metadata().unwrap().permissions().mode() & 0o177777;
            (path, (mode, content))
        };
        entries.map(|entry| describe(entry.into_path())).collect()
    }
}

#[tokio::test]
async fn a_turn_is_described_file_by_file() {
    let project = Project::new(&[("kept", "same\n"), ("old", "a\nb\n"), ("src/main", "one\ntwo\n")]);
    let (before, after) =
        project.turn("rm old; echo 3 >> src/main; printf new > new; printf '\\0' > blob").await;

    let changes = project.snapshots.changes(&before, &after).await.unwrap();
    let brief: Vec<_> =
        changes.iter().map(|c| (c.path.as_str(), c.status, c.additions, c.deletions)).collect();
    use FileStatus::{Added, Deleted, Modified};
    assert_eq!(
        brief,
        [("blob", Added, 0, 0), ("new", Added, 1, 0), ("old", Deleted, 0, 2), ("src/main", Modified, 1, 0)]
    );
    assert_eq!((changes[3].before.as_str(), changes[3].after.as_str()), ("one\ntwo\n", "one\ntwo\n3\n"));

    fs::write(project.folder.path().join("patch"), project.snapshots.unified(&after, &before).await.unwrap())
        .unwrap();
    project.sh("grep -v ^Binary ../patch | git apply");
    assert_eq!((project.read("old").as_str(), project.read("src/main").as_str()), ("a\nb\n", "one\ntwo\n"));
}

#[tokio::test]
async fn ignore_rules_apply_as_in_git_and_huge_files_are_left_out() {
    let rules = "\u{feff}*.log\r\n!keep.log\r\nbuild/\r\n";
    let project = Project::new(&[(".gitignore", rules), ("web/.gitignore", "/dist"), ("build/tracked", "")]);
    project
        .sh("git init -q; git add -f build/tracked; echo private >> .git/info/exclude; git init -q vendor");
    let line = format!(
        "for f in a.log keep.log build/out build/tracked web/dist dist private vendor/lib; do echo x > $f; done
         mkfifo pipe; head -c {} /dev/zero > huge",
        MAX_FILE_BYTES + 1
    );
    assert_eq!(project.changed_by(&line).await, ["build/tracked", "dist", "huge", "keep.log", "vendor/lib"]);
}

#[tokio::test]
async fn an_edit_is_seen_though_size_and_time_stay_the_same() {
    let project = Project::new(&[("a", "1\n"), ("b", "1\n"), ("c/d", "1\n")]);
    // Fresh files are always read again, and older ones only when their stamp changes.
    tokio::time::sleep(Duration::from_millis(100)).await;
    assert_eq!(project.take().await, project.take().await);
    assert_eq!(project.changed_by("echo 2 > a; touch -r b a; rm -r c").await, ["a", "c/d"]);
    assert_eq!(project.changed_by("echo 3 > a; touch -r b a").await, ["a"]);
}

#[tokio::test]
async fn sessions_that_take_snapshots_at_once_agree() {
    let project = Project::new(&[]);
    for n in 0..150 {
        project.write(format!("{}/{n}", n % 7), n.to_string());
    }
    let trees = futures_util::future::join_all((0..8).map(|_| project.take())).await;
    assert!(trees.iter().all(|tree| *tree == trees[0]));
    assert_eq!(project.changed_by("rm -r *").await.len(), 150);
}

#[tokio::test]
async fn a_home_folder_and_all_above_it_are_refused() {
    let project = Project::new(&[("home/notes", "")]);
    let (data, home) = (project.folder.path().join("data"), project.root.join("home"));
    for root in [&home, &project.root] {
        assert!(matches!(Snapshots::new(&data, root, Some(&home)).take().await, Err(Error::NotAProject(_))));
    }
    assert!(!data.exists());
}

#[tokio::test]
async fn a_data_folder_inside_the_project_is_not_recorded() {
    let mut project = Project::new(&[]);
    project.snapshots = Snapshots::new(&project.root.join("data"), &project.root, None);
    assert_eq!(project.changed_by("echo x > data/counsel.db; echo x > file").await, ["file"]);
}

#[tokio::test]
async fn lost_snapshots_are_named_and_new_ones_still_work() {
    let project = Project::new(&[("a", "1\n"), ("b", "1\n")]);
    let (before, after) = project.turn("echo 2 > a").await;
    project.sh("rm -r ../data/snapshots/*/objects/*; echo 3 > a");

    for tree in [before.as_str(), "--output=x"] {
        assert!(matches!(project.snapshots.restore(&after, tree).await, Err(Error::Missing(_))));
    }
    assert_eq!(project.changed_by("rm b").await, ["b"]);
}

#[tokio::test]
async fn a_snapshot_of_some_files_is_the_tree_that_git_would_make() {
    let project = Project::new(&[("a/b", "1"), ("a.b", "2"), ("a0", "3"), ("a-/x/y", "4")]);
    project.sh("ln -s a0 link; chmod 755 a0 a a- a-/x; chmod 644 a/b a.b a-/x/y");
    let files = ["a/b", "a.b", "a0", "a-/x/y", "link", "absent"].map(|file| project.root.join(file));
    assert_eq!(project.snapshots.take_files(&files).await.unwrap(), project.take().await);
}

#[tokio::test]
async fn net_changes_span_whole_and_partial_snapshots_and_leave_out_what_lies_between() {
    let project =
        Project::new(&[(".gitignore", "*.ini"), ("a", "1\n"), ("back", "1\n"), ("local.ini", "1\n")]);
    let mut spans = vec![project.edit(&["a", "back"], "echo 2 > a; echo 2 > back").await];
    project.sh("echo mine > mine; echo mine > doomed");
    spans.push(project.turn("echo 3 > a; echo 1 > back; rm doomed; echo x > other.ini").await);
    spans.push(project.turn("true").await);
    spans.push(project.edit(&["local.ini", "../outside"], "echo 2 > local.ini; echo 2 > ../outside").await);

    let changes = project.snapshots.net_changes(&spans).await.unwrap();

    let outside = project.folder.path().canonicalize().unwrap().join("outside");
    let brief: Vec<_> = changes.iter().map(|c| [c.path.as_str(), &c.before, &c.after]).collect();
    assert_eq!(
        brief,
        [
            [outside.to_str().unwrap(), "", ""],
            ["a", "1\n", "3\n"],
            ["doomed", "mine\n", ""],
            ["local.ini", "1\n", "2\n"]
        ]
    );
    assert!(changes[0].patch.contains("outside the project"));
}

#[tokio::test]
async fn git_is_not_needed_while_nothing_changes() {
    let project = Project::new(&[(".gitignore", "out"), ("out/tracked", ""), ("fresh", "1")]);
    project.sh("git init -q; git add -f .");
    let first = project.take().await;
    // From here on, git would fail in either repository.
    project.sh("echo broken > .git/HEAD; for f in ../data/snapshots/*/HEAD; do echo broken > $f; done");
    assert_eq!(project.take().await, first);
    project.edit(&["fresh"], "echo 2 > fresh").await;
    assert!(matches!(project.snapshots.take().await, Err(Error::Git(_))));
}

#[tokio::test]
async fn what_a_killed_process_left_in_the_project_is_swept_and_a_living_ones_is_not() {
    let living = format!("src/.counsel-{}-abcdef.tmp", std::process::id());
    let project = Project::new(&[(&living, ""), (".counsel-config", "")]);
    assert!(project.changed_by("touch src/.counsel-$$-abcdef.tmp").await.is_empty());
    let left: Vec<PathBuf> = project.state().into_keys().skip(1).collect();
    assert_eq!(left, [".counsel-config", "src", &living].map(|path| project.root.join(path)));
}

#[tokio::test]
async fn after_any_changes_a_later_snapshot_is_the_one_that_a_first_would_be() {
    let mut rng = fastrand::Rng::with_seed(7);
    let project = Project::new(&[]);
    for n in 0..60 {
        project.write(format!("{}/{}/{}", n % 10, n % 3, n % 4), "0");
    }
    for round in 0..12 {
        let mut lines = String::new();
        for _ in 0..rng.usize(1..5) {
            let parts = [rng.u8(..10), rng.u8(..3), rng.u8(..4)].map(|part| part.to_string());
            let (path, other) = (parts[..rng.usize(1..=3)].join("/"), rng.u8(..12));
            let change = match rng.u8(..8) {
                0 => format!("rm -r {path}"),
                1 => format!("rm -rf {path}; echo {other} > {path}"),
                2 => format!("rm -f {path}; mkdir -p {path}; echo > {path}/0"),
                3 => format!("mv {path} {other}"),
                4 => format!("chmod 7{}0 {path}", other % 8),
                5 => format!("echo {} > {}/.gitignore", other % 3, parts[0]),
                _ => format!("echo {other} > {}", parts.join("/")),
            };
            lines += &format!("({change}) || true\n");
        }
        project.sh(&lines);
        if round % 3 == 0 {
            // Files that are no longer fresh are known by their stamps alone.
            tokio::time::sleep(Duration::from_millis(60)).await;
        }
        let anew = Snapshots::new(&project.folder.path().join(format!("data-{round}")), &project.root, None);
        assert_eq!(project.take().await, anew.take().await.unwrap(), "{lines}");
    }
}

#[tokio::test]
async fn a_damaged_list_of_the_latest_files_is_not_believed() {
    let project = Project::new(&[("a/1", ""), ("b/1", ""), ("c/1", ""), ("d/1", "")]);
    let first = project.take().await;
    let zeros = "dd if=/dev/zero of=$f bs=1 seek=41 count=60 conv=notrunc";
    for damage in ["truncate -s 70 $f", zeros] {
        project.write("0/new", "");
        project.take().await;
        project.sh(&format!("rm -r 0; for f in ../data/snapshots/*/latest; do {damage}; done"));
        assert_eq!(project.take().await, first);
    }
}
