//! What would later run outside stays as it is.

use std::fs;

use super::super::{assert_has, wait_until};
use super::{COMMIT, Confined, each_level};

#[tokio::test]
async fn existing_settings_stay() {
    for confined in each_level().await {
        confined.write("counsel.json", "{}");
        confined.write(".git/hooks/pre-push", "mine");
        confined.write(".husky/pre-commit", "mine");
        confined.unconfined("git config core.hooksPath .husky/_").await;
        let config = confined.text(".git/config");
        for line in [
            "git config alias.planted status",
            "echo x > counsel.json",
            "rm counsel.json",
            "echo x > .husky/pre-commit",
            "touch .git/hooks/pre-commit",
            "rm -r .git/hooks",
            "mv .git old && cp -r old .git && echo x > .git/hooks/pre-push",
        ] {
            assert_has(&confined.bash(line).await.text, "sandbox");
            assert_eq!(confined.text(".git/config"), config, "{line}");
            assert_eq!(confined.text("counsel.json"), "{}", "{line}");
            assert_eq!(confined.text(".git/hooks/pre-push"), "mine", "{line}");
            assert_eq!(confined.text(".husky/pre-commit"), "mine", "{line}");
            assert!(!confined.path(".git/hooks/pre-commit").exists(), "{line}");
        }
    }
}

#[tokio::test]
async fn new_settings_are_set_aside_and_nothing_is_left_in_their_place() {
    for confined in each_level().await {
        assert_eq!(confined.passes("git status --short").await, "(no output)");
        for name in ["counsel.json", ".opencode/agent/a.md", ".git/commondir", ".git/config.worktree"] {
            let output = confined.bash(&format!("mkdir -p $(dirname {name}); echo new > {name}")).await;
            assert!(!confined.path(name).exists(), "{name}");
            assert_eq!(confined.text(&format!("{name}.set-aside")), "new\n");
            assert_has(&output.metadata["warnings"].to_string(), name);
            assert_has(&output.text, "set aside");
            assert_eq!(output.text.contains("If git tracks it"), !name.starts_with(".git/"), "{name}");
        }
        confined.passes("echo again > counsel.json").await;
        assert_eq!(confined.text("counsel.json.2.set-aside"), "again\n");
    }
}

#[tokio::test]
async fn a_link_is_set_aside_and_never_followed() {
    for confined in each_level().await {
        confined.write("../outside/agent/mine.md", "mine");
        confined.passes("ln -s ../outside .opencode").await;
        assert!(confined.path(".opencode.set-aside").is_symlink());
        assert_eq!(confined.text("../outside/agent/mine.md"), "mine");
    }
}

#[tokio::test]
async fn a_submodules_settings_stay_too() {
    for confined in each_level().await {
        let library = format!("git init -q ../library && cd ../library && {COMMIT} --allow-empty -m a");
        confined.unconfined(&library).await;
        confined.unconfined("git -c protocol.file.allow=always submodule -q add ../library deps/one").await;
        confined.bash("git -C deps/one config core.pager planted; echo 'gitdir: x' > deps/one/.git").await;
        assert!(!confined.unconfined("git -C deps/one config --list").await.contains("planted"));
    }
}

#[tokio::test]
async fn a_new_repository_or_worktree_is_ordinary_work() {
    for confined in each_level().await {
        assert!(
            confined.bash("git worktree add -q --detach $TMPDIR/tree").await.metadata["warnings"].is_null()
        );
        assert_eq!(confined.passes("git worktree remove $TMPDIR/tree").await, "(no output)");

        fs::remove_dir_all(confined.path(".git")).unwrap();
        let made = confined.passes(&format!("git init -qb main && git add . && {COMMIT} -m first")).await;
        assert_eq!(made, "(no output)");

        fs::remove_dir_all(confined.path(".git")).unwrap();
        confined.passes("git init -q && git config core.pager planted && touch .git/hooks/pre-commit").await;
        assert!(!confined.path(".git/config").exists() && !confined.path(".git/hooks/pre-commit").exists());
    }
}

#[tokio::test]
async fn what_a_command_left_running_is_still_watched() {
    for confined in each_level().await {
        let late = "until [ -e go ]; do sleep 0.05; done; touch counsel.json done";
        confined.passes(&format!("({late}) > /dev/null 2>&1 &")).await;
        confined.write("go", "");
        wait_until("the file is made", || confined.path("done").exists()).await;
        assert_has(&confined.passes("true").await, "counsel.json.set-aside");
    }
}

#[tokio::test]
async fn the_users_own_changes_stay() {
    for confined in each_level().await {
        confined.passes("true").await;
        confined.write("counsel.json", "{}");
        confined.passes("sleep 300 > /dev/null 2>&1 &").await;
        confined.unconfined("git config alias.mine status && touch .git/hooks/pre-commit").await;
        assert_eq!(confined.passes("git config alias.mine").await, "status\n");
        assert!(confined.path("counsel.json").exists() && confined.path(".git/hooks/pre-commit").exists());
    }

    let confined = Confined::new(true).await;
    confined.write("counsel.json", "{}");
    confined.passes("sleep 300 > /dev/null 2>&1 &").await;
    confined.write("counsel.json", "{ }");
    assert_eq!(confined.passes("cat counsel.json").await, "{ }");
}
