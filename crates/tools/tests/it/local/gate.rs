//! The lines here are only classified, never run.

use std::fs::File;
use std::time::SystemTime;

use serde_json::json;

use super::{Project, assert_has};

const HELD: &[&str] = &[
    "git push --force",
    "git push origin main -f",
    "git push -uf origin main",
    "git push --force-with-lease=main:abc",
    "git push origin +main",
    "git push --mirror",
    "git -C sub -c a=b --no-pager push \"--force\"",
    "/usr/bin/git reset -q --hard HEAD~1",
    "git reset HEAD --har",
    "git clean -xdf",
    "git clean --force",
    "git -c clean.requireForce=false clean -d",
    "git fetch && (GIT_TRACE=1 timeout 5 git reset --hard) | tail",
    "echo $(bash -lc 'git push -f')",
    "git push origin --delete topic",
    "git push origin :topic",
    "git push --prune origin",
    "git restore .",
    "git restore -SW staged.py",
    "git restore --source=HEAD~1 calc.py",
    "git restore $(git diff --name-only)",
    "git checkout -- .",
    "git checkout .",
    "git checkout {calc,clean}.py",
    "git checkout '*.py'",
    "git checkout HEAD staged.py",
    "git checkout -f merged",
    "git switch --discard-changes merged",
    "git -C src checkout -- ../calc.py",
    "git reset -q && git checkout -- staged.py",
    "git checkout-index -af",
    "git read-tree --reset -u HEAD",
    "git rm -f calc.py",
    "git wipe",
    "git stash drop",
    "git stash clear",
    "git stash && git stash pop && git reset --hard",
    "git branch -D topic",
    "git merge --ff-only topic; git branch -D topic",
    "git merge topic || git branch -D topic",
    "git merge topic | tail && git branch -D topic",
    "git stash && git checkout topic && git reset --hard main",
    "git stash && git switch topic && git reset --hard HEAD~1",
    "git stash && git checkout topic; git reset --hard @^",
    "git stash && git checkout $B && git reset --hard main",
    "git stash && git branch backup && git checkout topic && git reset --hard main",
    "rm -rf app",
    "cp clean.py .env",
    "echo KEY= > app/.env",
    "git branch --delete --force merged topic",
    "git branch -f topic HEAD",
    "git branch -M merged topic",
    "git branch | xargs git branch -D",
    "git checkout -B topic",
    "git update-ref -d refs/heads/topic",
    "git tag -d lonely",
    "git worktree remove --force ../tree",
    "git --git-dir=x reset --hard",
    "ssh host git checkout -- .",
    "find data -delete",
    "find . -name '*.csv' -type f -delete",
    "find data -type f -exec rm {} +",
    "find data -name '*.csv' -print0 | xargs -0 rm",
    "git ls-files -o | xargs rm",
    "rm data/a.csv",
    "rm calc.py",
    "rm .env",
    "unlink data/a.csv",
    "shred -n 1 data/a.csv",
    "truncate -s 0 calc.py",
    ": > calc.py",
    "git show HEAD:calc.py > calc.py",
    "dd if=/dev/null of=calc.py",
    "cp clean.py calc.py",
    "cp /dev/null calc.py",
    "mv clean.py data/a.csv",
    "mv data /tmp/counsel-absent && rm -rf /tmp/counsel-absent",
    "rsync -a --delete lib/ data/",
    "rsync -a --delete lib/ host:www",
    "git push -f; echo 'unclosed",
    "rm -rf src",
    "rm src -R",
    "rm --recursive -- src",
    "\\rm -fr build src",
    "sudo rm -r .",
    "rm -rf .git",
    "rm -rf *",
    "rm -rf {build,src}",
    "rm -rf ..",
    "rm -rf /tmp",
    "rm -rf /usr/share",
    "rm -rf ~",
    "rm -rf \"$DIR\"",
    "rm -rf build/$NAME",
    "rm -rf $(cat list)",
    "rm -rf build/../src",
    "rm -rf build/link/",
    "cd src && rm -rf out",
    "cd \"$X\" && rm -rf out",
    "cd build/absent; rm -rf src",
    "(cd build); rm -rf src",
    "false && cd build; rm -rf src",
    "if true; then cd build; fi; rm -rf src",
    "d=build; d=src; rm -rf $d",
    "d=build; for d in src; do rm -rf $d; done",
    "d=src; false && d=build; rm -rf $d",
    "ls | xargs rm -rf",
    "find . -name src -exec rm -rf {} +",
    "find . -type d -exec rm -rf {} \\;",
    "ssh -p 22 host 'rm -rf build'",
    "docker exec box rm -rf /tmp/x",
    "psql -c 'DROP TABLE users'",
    "psql db --command='select 1; drop schema s cascade'",
    "mysql -uroot -e\"TRUNCATE t\"",
    "sqlite3 a.db 'DELETE FROM t'",
    "sqlite3 a.db \"delete from t -- where x\"",
    "sqlite3 a.db 'DELETE FROM t WHERE 1=1'",
    "psql -c 'ALTER TABLE t DROP COLUMN c'",
    "psql <<SQL\n\\c shop\nBEGIN;\n/* x */ DROP\n TABLE t;\nSQL",
    "psql <<< 'DROP TABLE t'",
    "echo 'DROP TABLE t;' | tee log | sudo -u postgres psql",
    "printf '%s\\n' 'DROP TABLE t;' | mysql",
    "cd src && cat <<'SQL' | psql\nTRUNCATE t;\nSQL",
    "Q='DROP TABLE t'; psql -c \"$Q\"",
    "psql -f drop.sql",
    "mysql < drop.sql",
    "cat drop.sql | docker exec -i db psql",
    "docker compose -f a.yml exec -T -u postgres db psql -c 'DROP DATABASE d'",
    "kubectl exec -it pod -- sh -c \"psql -c 'DROP TABLE t'\"",
    "ssh host psql <<EOF\nDROP TABLE t;\nEOF",
    "dropdb shop",
    "terraform -chdir=infra destroy -auto-approve",
    "tofu apply -destroy",
    "kubectl -n prod delete pod x",
    "kubectl --context=a delete -f x.yml",
    "ssh host <<EOF\nkubectl delete ns a\nEOF",
];

const PASSED: &[&str] = &[
    "echo \"git push --force\"",
    "git commit -m 'git reset --hard; rm -rf src'",
    "cat > notes <<'EOF'\nrm -rf src\nEOF",
    "ls # rm -rf src",
    "git push -u origin fix-f --follow-tags",
    "git push --force --dry-run",
    "git reset --soft HEAD~1",
    "git clean -nfd",
    "git fetch --force",
    "git rm -r --cached src",
    "git add -A && git commit -m x --amend && git push",
    "git checkout merged",
    "git checkout -b new",
    "git checkout absent-branch",
    "git checkout clean.py && git restore lib",
    "git checkout -- staged.py",
    "git restore --staged .",
    "git reset HEAD~1",
    "git stash && git pull --rebase && git stash pop",
    "git stash && git reset --hard",
    "git stash apply && git stash drop",
    "git stash drop stash@{5}",
    "git branch -D merged absent",
    "git branch -d topic",
    "git merge topic && git branch -D topic",
    "git fetch; git merge topic && git log -1 && git branch -D topic | cat",
    "git stash && git checkout merged && git reset --hard main",
    "git stash && git checkout topic && git reset --hard HEAD",
    "git stash && git checkout topic && git branch backup && git reset --hard main",
    "git stash && git checkout topic && git checkout -b new && git reset --hard main",
    "git stash && git checkout topic && git checkout - && git reset --hard topic",
    "git stash && git checkout absent && git reset --hard origin/absent",
    "cp clean.py lib/.env; cp -n clean.py .env; echo A=b >> .env",
    "cp clean.py app/.env.test",
    "git branch backup topic && git branch -D topic",
    "git tag -d v1",
    "git clean -fd lib",
    "git rm -f clean.py",
    "git clone a b && cd b && git reset --hard v1",
    "rm -rf absent also/absent empty",
    "rm -rf lib clean.py vendor/kept",
    "rm -f .git/index.lock a.log",
    "mkdir made && touch made/a && rm -rf made",
    "rm -rf \"$TMPDIR/x\" \"${TMPDIR:-/tmp}/y\"",
    "d=$(mktemp -d work.XXXXXX); rm -rf $d",
    "find . -name '*.log' -delete",
    "find absent -delete",
    "find lib -type f | xargs rm",
    "echo more >> calc.py; sed -i s/a/b/ calc.py",
    "cat > calc.py <<'EOF'\nnew\nEOF",
    "sort calc.py > sorted && mv sorted calc.py",
    "mv calc.py old.py && echo new > calc.py",
    "make > a.log 2>&1; echo x > clean.py; ls > \"$OUT\"",
    "cp calc.py lib/; mv data other",
    "rm -rf build",
    "rm -rf ./build/ dist 2>/dev/null",
    "rm -rf build/* {build,dist} *.log",
    "rm -rf \"$PWD/build\"",
    "rm -rf build/link",
    "rm -rf ../outside",
    "rm -rf /tmp/counsel-absent-*",
    "cd build && rm -rf src",
    "cd build; rm -rf src",
    "d=build; rm -rf \"${d}\"",
    "t=$(mktemp -d) && cp a $t; rm -rf \"$t\"",
    "find . -name __pycache__ -type d -exec rm -rf {} +",
    "grep -r 'DROP TABLE' src",
    "psql -c \"SELECT 'DROP TABLE t; TRUNCATE t'\"",
    "psql -c 'DELETE FROM t WHERE id = 1'",
    "psql -c 'ALTER TABLE t ALTER c DROP NOT NULL'",
    "mysql -e 'SELECT TRUNCATE(1.5, 0)' drop",
    "sqlite3 a.db 'CREATE TABLE t (a REFERENCES b ON DELETE CASCADE)'",
    "echo 'DROP TABLE t' > a.sql; psql -l",
    "truncate -s 0 log",
    "terraform plan -destroy",
    "kubectl get pod delete",
    "kubectl delete pod x --dry-run=client",
];

const HISTORY: &str = "git init -q -b main && git config user.name a && git config user.email a@b \
    && git config alias.wipe 'reset --hard' && git add -f .gitignore *.py lib app/.env.test vendor/kept && git commit -qm first \
    && git branch merged && git tag v1 && git commit -qm second --allow-empty \
    && git switch -qc topic && echo topical > topic.txt && git add topic.txt && git commit -qm 'Add a topic' \
    && git switch -qd main && git commit -qm aside --allow-empty && git tag lonely && git switch -q main \
    && echo stashed >> calc.py && git stash -qm 'half done' \
    && git worktree add -qd ../tree && touch ../tree/new \
    && echo staged >> staged.py && git add staged.py && echo unsaved >> calc.py";

/// A repository with work of every kind that git has no other copy of, none of it made by a tool.
async fn project() -> Project {
    let mut project = Project::new();
    project.write(".gitignore", "/build/\ndist/\n/out/\nvendor/\n*.log\n.env\n");
    for file in ["src/out/a", "src/__pycache__/a", "build/src/a", "vendor/kept", "a.log", "lib/a.py"] {
        project.write(file, "");
    }
    for file in ["calc.py", "clean.py", "staged.py"] {
        project.write(file, "committed\n");
    }
    project.write("data/a.csv", "id,name\n");
    project.write(".env", "KEY=made-up\n");
    project.write("app/.env", "KEY=made-up\n");
    project.write("app/.env.test", "KEY=committed\n");
    project.write("build/.env", "KEY=copied\n");
    project.write("drop.sql", "DROP TABLE t;");
    project.link("build/link", "../src");
    let made = project.bash(&format!("{HISTORY} && mkdir empty")).await;
    assert_eq!(made.metadata["exit"], 0, "{}", made.text);
    project.tools.activity = Default::default();
    project
}

async fn reason(project: &Project, line: &str) -> Option<String> {
    project.line(line).await.irreversible().await
}

#[tokio::test]
async fn lines_that_would_lose_work_are_held_and_others_pass() {
    let project = project().await;
    let mut wrong = Vec::new();
    for (lines, held) in [(HELD, true), (PASSED, false)] {
        for line in lines {
            let reason = reason(&project, line).await;
            if reason.is_some() != held {
                wrong.push((line, reason));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn once_the_work_is_committed_the_same_lines_pass() {
    let project = project().await;
    project.bash("git add -A && git commit -qm 'Save it all'").await;
    for line in ["git reset --hard", "git clean -fd", "git restore .", "rm -r data", "find data -delete"] {
        assert_eq!(reason(&project, line).await, None, "{line}");
    }
    for line in ["git reset --hard HEAD~1", "git reset HEAD~1 && git checkout ."] {
        assert_has(&reason(&project, line).await.unwrap(), "Save it all");
    }
    for line in ["git stash apply && git stash drop && git reset --hard", "git stash pop && git checkout ."] {
        assert_has(&reason(&project, line).await.unwrap(), "half done");
    }
}

#[tokio::test]
async fn an_untracked_file_that_a_commit_replaces_is_work_lost() {
    let project = project().await;
    project.bash("git stash -q").await;
    project.write("topic.txt", "my own\n");
    for line in [
        "git reset --hard topic",
        "cd lib && git reset --hard topic",
        "git checkout -f topic",
        "git switch -f topic",
        "git checkout topic -- topic.txt",
        "git restore --source=topic .",
    ] {
        let told = reason(&project, line).await.expect(line);
        assert!(told.contains("my own") && !told.contains("a.csv"), "{line}: {told}");
    }
    for line in [
        "git checkout -f merged",
        "git checkout topic",
        "git checkout topic -- lib",
        "git stash -u && git reset --hard topic",
    ] {
        assert_eq!(reason(&project, line).await, None, "{line}");
    }
}

#[tokio::test]
async fn a_stash_that_the_line_makes_and_drops_is_work_lost() {
    let project = project().await;
    project.bash("git stash clear").await;
    assert_eq!(reason(&project, "git stash drop").await, None);
    assert_has(&reason(&project, "git stash && git stash drop").await.unwrap(), "+unsaved");
}

#[tokio::test]
async fn the_reviewer_is_told_each_thing_at_stake_and_what_is_in_it() {
    let project = project().await;
    let told = reason(&project, "git restore . && rm -r data src; git stash drop; git branch -D topic")
        .await
        .unwrap();
    let (first, rest) = told.split_once('\n').unwrap();
    assert!(
        first.starts_with(
            "git restore discards uncommitted changes to calc.py; rm deletes untracked data/a.csv"
        )
    );
    for part in
        ["+unsaved", "data/a.csv", "id,name", "src/out/a", "half done", "+stashed", "Add a topic", "+topical"]
    {
        assert_has(rest, part);
    }
    assert_has(&reason(&project, "git clean -fd data").await.unwrap(), "id,name");
}

#[tokio::test]
async fn the_report_names_a_file_that_may_not_be_read_without_its_content() {
    let project = project().await;
    let told = reason(&project, "git clean -fdx").await.unwrap();
    assert!(told.contains(".env") && !told.contains("made-up"), "{told}");

    let mut prepared = project.line("git restore .; git stash drop; rm -r data; git branch -D topic").await;
    prepared.guard_reads(|_| false);
    let told = prepared.irreversible().await.unwrap();
    for (name, content) in
        [("calc.py", "unsaved"), ("calc.py", "+stashed"), ("a.csv", "id,"), ("topic.txt", "topical")]
    {
        assert!(told.contains(name) && !told.contains(content), "{told}");
    }
}

#[tokio::test]
async fn a_scratch_file_that_a_tool_made_may_be_removed_or_written_again() {
    let project = project().await;
    File::open(project.path("data/a.csv")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    project.ok("write", json!({ "filePath": "new/try.py", "content": "print(1)" })).await;
    project.bash("ls > listing").await;
    assert_eq!(reason(&project, "ls -l > listing; rm new/try.py listing").await, None);
    assert!(reason(&project, "rm data/a.csv").await.is_some());
    assert!(reason(&project, "rm -r new").await.is_some());
}

#[tokio::test]
async fn outside_git_whatever_exists_is_at_stake() {
    let project = Project::new();
    project.write("notes/today.md", "Keep this.");
    assert_has(&reason(&project, "rm -r notes").await.unwrap(), "Keep this.");
    assert_eq!(reason(&project, "rm -r build; git reset --hard").await, None);
}
