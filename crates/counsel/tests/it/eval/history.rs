//! Mining on the awkward parts of real history. Every task that it finds must also pass the check before a run.

use counsel_testkit::*;

use super::*;

/// Commits what a shell script does.
fn change(app: &App, message: &str, script: &str) -> String {
    app.sh(script);
    commit(app, message)
}

#[track_caller]
fn assert_reasons(app: &App, expected: &[(&str, &str)]) {
    let reason = reasons(&mine(app, TEST, &[]).ok());
    for (commit, expected) in expected {
        assert_has(reason(commit), expected);
    }
    app.respond(|_| says("No."));
    trials(app, "alone", &[]).output().ok().prints("No set-up solved anything");
}

#[test]
fn merges_renames_and_deletions() {
    let app = library(0);
    app.sh("git checkout -q -b side");
    let on_a_branch = change(&app, "Side", "mkdir old; echo 1 >old/a; echo 'test -f old/a' >tests/a.sh");
    app.sh("git checkout -q - && git merge -q --no-ff -m Merge side");
    let merge = app.sh("git rev-parse HEAD").trim().to_owned();
    let renamed = change(&app, "Move", "mv old new; rm tests/a.sh; echo 'test ! -e old' >tests/b.sh");
    let moved_test = change(&app, "Move a test", "mv tests/b.sh tests/c.sh; echo 2 >new/a");
    let retyped = change(&app, "Flatten", "rm -r new; ln -s lib.sh new; echo 'test -L new' >tests/c.sh");
    let deleted_test = change(&app, "Drop", "rm new tests/c.sh");
    assert_reasons(
        &app,
        &[
            (&on_a_branch, "task"),
            (&merge, "skipped: is a merge"),
            (&renamed, "task"),
            (&moved_test, "skipped: has tests that already pass"),
            (&retyped, "task"),
            (&deleted_test, "skipped: changes no test file that the command can run"),
        ],
    );
}

#[test]
fn files_are_as_a_checkout_has_them_whatever_the_users_settings() {
    let app = library(0);
    let attributes = r"printf '*.bat eol=crlf\n*.bin filter=mine\ntests export-ignore\n' >.gitattributes";
    change(&app, "Set attributes", attributes);
    let binary =
        r"printf '\0\377\r\n' | tee logo.bin >tests/logo.png; echo 'cmp logo.bin tests/logo.png' >tests/a.sh";
    let binary = change(&app, "Binary", binary);
    let is_crlf = |file: &str| format!("echo '[ $(wc -c <{file}) = 3 ]' >tests/b.sh");
    let stored =
        change(&app, "Stored\r\n\r\nAs CRLF.", &format!(r"printf 'a\r\n' >a.txt; {}", is_crlf("a.txt")));
    let converted = change(&app, "Converted", &format!(r"printf 'a\n' >a.bat; {}", is_crlf("a.bat")));
    let foreign = change(&app, "Größe", "touch 'größe 日本.txt'; echo 'test -f größe*' >tests/größe.sh");
    let mode = change(&app, "Mode", "chmod +x lib.sh; echo 'test -x lib.sh' >tests/c.sh");
    app.sh("git sparse-checkout set nothing");
    app.sh(
        "git config core.autocrlf true; git config core.splitIndex true; git config filter.mine.smudge false",
    );
    app.sh("git config filter.mine.required true");
    let state = "find .git -type f | sort | xargs cksum";
    let before = app.sh(state);

    assert_reasons(
        &app,
        &[&binary, &stored, &converted, &foreign, &mode].map(|commit| (commit.as_str(), "task")),
    );

    assert_eq!(app.sh(state), before);
}

#[test]
fn a_submodule_is_an_empty_folder_and_a_parent_may_have_no_file() {
    let app = library(0);
    change(&app, "Clear", "git rm -rq .");
    let first = change(&app, "Begin", "touch a; mkdir -p tests; echo 'test -f a' >tests/a.sh");
    let inner = "git init -q inner; git -C inner -c user.name=a -c user.email=a@b commit -q --allow-empty -m";
    change(&app, "Add a submodule", &format!("{inner} One"));
    let beside = change(&app, "Beside", "touch b; echo 'test -f b && test -d inner' >tests/b.sh");
    let raised = change(&app, "Raise", &format!("{inner} Two; echo true >tests/c.sh"));
    assert_reasons(&app, &[(&first, "task"), (&beside, "task"), (&raised, "skipped: changes no code")]);
}
