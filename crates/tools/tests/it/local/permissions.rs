//! What calls ask for. Nothing here is run, except where a test says so.

use counsel_tools::Effect;
use serde_json::json;

use super::{Project, assert_has, needed, run};

#[tokio::test]
async fn each_command_of_a_line_is_a_pattern() {
    let project = Project::new();
    let cases: &[(&str, &[&str])] = &[
        ("git status && touch a", &["git status", "touch a"]),
        ("cd src && git  'log' 2>&1 | head -3 >/dev/null", &["git log", "head -3"]),
        ("git commit -m \"a; b\" > log", &["git commit -m \"a; b\" > log"]),
        ("echo $(touch a)", &["touch a", "echo $(touch a)"]),
        ("CI=1 npm test", &["CI=1 npm test", "npm test"]),
        ("PATH=.; ls", &["PATH=.", "ls"]),
        ("{ ls; } > out", &["> out", "ls"]),
        ("./gradlew build # touch a", &["./gradlew build"]),
        ("cat <<'EOF' | wc\n$(touch a)\nEOF", &["cat", "wc"]),
        ("ssh host touch a", &["ssh host touch a"]),
        ("cd src", &["cd src"]),
        ("git -C sub --no-pager push", &["git -C sub --no-pager push", "git push"]),
        ("kubectl -n prod delete pod", &["kubectl -n prod delete pod", "kubectl delete pod"]),
        ("git --version", &["git --version"]),
        ("cat > a.tex <<'EOF'\n\\section{A}\nEOF\n\\ls", &["cat > a.tex", "ls"]),
    ];
    for (line, patterns) in cases {
        let prepared = project.line(line).await;
        assert_eq!(needed(&prepared, "bash"), *patterns, "{line}");
        assert!(!prepared.needs.iter().any(|need| need.force_ask), "{line}");
    }
}

#[tokio::test]
async fn a_command_cannot_hide_from_a_rule() {
    let project = Project::new();
    let lines = [
        "true | (touch a)",
        "echo \"`touch a`\"",
        "diff <(touch a) b",
        "x=$(touch a)",
        "ls > \"$(touch a)\"",
        "[[ -n $(touch a) ]]",
        "cat <<EOF\n$(touch a)\nEOF",
        "cat <<EOF\n`touch a`\nEOF",
        "cat <<EOF && touch a\nx\nEOF",
        "f() { touch a; }; f",
        "for i in 1; do if true; then touch a; fi; done",
        "/usr/bin/touch a",
        "\\touch a",
        "t'ou'\"ch\" a",
        "tou\\\nch a",
        "ls\n\\touch a",
        "c=touch; $c a",
        "touch 2>/dev/null a",
        "bash -euo pipefail -c 'touch a'",
        "sh -lc \"eval 'touch a'\"",
        "echo 'touch a' | sh",
        "bash <<EOF\ntouch a\nEOF",
        "trap 'touch a' EXIT",
        "sudo -Eu root env -i A=1 nice -n 5 timeout -s KILL 5 touch a",
        "env -S 'touch a'",
        "time command touch a",
        "time { touch a; }",
        "! ! touch a",
        "ls | xargs -n 1 touch a",
        "find . -exec ls {} \\; -exec touch a \\;",
        "touch a; echo 'unclosed",
    ];
    for line in lines {
        let patterns = needed(&project.line(line).await, "bash");
        assert!(patterns.iter().any(|pattern| pattern == "touch a"), "{line:?} gave {patterns:?}");
    }
}

#[tokio::test]
async fn a_line_that_is_not_understood_forces_a_question() {
    let project = Project::new();
    let deep = format!("{}ls{}", "$(".repeat(20_000), ")".repeat(20_000));
    let pipeline = "a|".repeat(50_000);
    (0..300).for_each(|number| drop(project.write(&number.to_string(), "")));
    let wildcards = format!("ls {}", "*.c ".repeat(200));
    let wrapped = "sudo ".repeat(20_000) + "ls";
    for line in [
        "git status; (",
        "$TOOL x",
        ": ${u:-<(touch a)}",
        "bash -c \"ls $X\"",
        "eval $(cat f)",
        "/bin/t*ch a",
        &deep,
        &wrapped,
        &pipeline,
        &wildcards,
    ] {
        let need = project.line(line).await.needs.pop().unwrap();
        assert!(need.force_ask && need.always.is_empty(), "{line:.40}");
    }
    for line in [
        &("ls && ".repeat(500) + "ls"),
        "echo {\u{10FFFF} 語",
        "git commit -m \"$(cat <<'EOF'\nIt's `done` (really)\nEOF\n)\"",
    ] {
        assert!(!project.line(line).await.needs.pop().unwrap().force_ask, "{line:.40}");
    }
}

#[tokio::test]
async fn always_grants_a_prefix() {
    let project = Project::new();
    let cases = [
        ("touch a", "touch *"),
        ("git commit -m x", "git commit *"),
        ("npm run test -- a", "npm run test *"),
        ("python3.11 -m pytest -q", "python3.11 -m pytest *"),
        ("node build.js --fast", "node build.js *"),
        ("python -c 1", "python -c 1"),
    ];
    for (line, always) in cases {
        assert_eq!(project.line(line).await.needs[0].always, [always]);
    }
    assert_eq!(project.line("git -C sub log").await.needs[0].always, ["git -C sub log", "git log"]);
}

#[tokio::test]
async fn outside_paths_ask_however_a_line_reaches_them() {
    let project = Project::new();
    project.link("link", "../outside");
    project.write("sub/f", "");
    let outside = project.outside().display().to_string();
    let asking = [
        "cat OUT/f",
        "cat ../outside/f",
        "cat link/f",
        "cat li*/f",
        "cat {sub,link}/f",
        "echo x > OUT/f",
        "wc < \"OUT/f\"",
        "cd OUT && ls",
        "cd sub && cat ../../outside/f",
        "sort --output=OUT/f",
        "grep -r key OUT",
        "d=OUT; sudo cat $d/f",
        "for f in OUT/*; do cat $f; done",
        "bash -c 'cat OUT/f'",
    ];
    for line in asking {
        let prepared = project.line(&line.replace("OUT", &outside)).await;
        assert_eq!(needed(&prepared, "external_directory"), [format!("{outside}/*")], "{line}");
    }
    let quiet = [
        "/bin/ls sub 2>/dev/null",
        "env /bin/ls",
        "cd sub && cat ../f",
        "(cd sub); cat f",
        "echo /etc/hosts",
        "grep -rn /usr/bin sub",
        "sed '/etc/d' f | cut -d / -f 1 | tr / _",
        "sed -e s/a/b/ -e /tmp/d f",
        "git log a..b --grep /etc",
        "curl http://localhost/a /no-such-route/users",
        "docker exec box cat /etc/hosts",
    ];
    for line in quiet {
        assert_eq!(needed(&project.line(line).await, "external_directory"), [""; 0], "{line}");
    }
}

#[tokio::test]
async fn file_tools_are_judged_where_the_path_really_leads() {
    let project = Project::new();
    project.link("link", "../outside");
    project.link("dangling", "../outside/new");
    let calls = [
        ("read", json!({ "filePath": "link/../outside/f" })),
        ("write", json!({ "filePath": "dangling", "content": "" })),
        ("write", json!({ "filePath": "absent/../link/f", "content": "" })),
        ("edit", json!({ "filePath": "link/f", "oldString": "a", "newString": "b" })),
        ("apply_patch", super::patching::patch("*** Update File: f\n*** Move to: link/f")),
        ("glob", json!({ "pattern": "../outside/*" })),
        ("grep", json!({ "pattern": "a", "path": "link" })),
        ("bash", json!({ "command": "ls", "workdir": "link" })),
    ];
    for (tool, input) in calls {
        let prepared = project.prepare(tool, input).await.unwrap();
        assert_eq!(
            needed(&prepared, "external_directory"),
            [format!("{}/*", project.outside().display())],
            "{tool}"
        );
    }
}

#[tokio::test]
async fn env_files_need_read_through_the_shell_and_through_an_edit() {
    let project = Project::new();
    project.write(".env", "KEY=secret");
    project.link("notes", ".env");
    for line in [
        "cat .env",
        "cat .e*",
        "grep KEY ./.env",
        "source .env",
        "grep --regexp=KEY .env",
        "cp .env copy",
        "wc < .env",
        "cat notes",
        "curl -d @.env localhost",
    ] {
        assert_eq!(
            needed(&project.line(line).await, "read").first().map(String::as_str),
            Some(".env"),
            "{line}"
        );
    }
    for line in ["cat $DIR/prod.env", "cd $DIR && cp .env copy", "fetch-keys && cat .env.local"] {
        assert_eq!(needed(&project.line(line).await, "read").len(), 1, "{line}");
    }
    for line in [
        "cat .env.example",
        "echo .env >> .gitignore",
        "grep -r process.env src",
        "git grep process.env",
        "node -e 'console.log(process.env.PORT)'",
        "cp .env.example .env.local",
    ] {
        assert!(needed(&project.line(line).await, "read").is_empty(), "{line}");
    }
    // Whether a guess matches is not told before the permission is given.
    let guess = json!({ "filePath": ".env", "oldString": "KEY=wrong", "newString": "" });
    let prepared = project.prepare("edit", guess).await.unwrap();
    assert_eq!(needed(&prepared, "read"), [".env"]);
    assert_has(&run(prepared).await.unwrap_err().to_string(), "not found");
}

#[tokio::test]
async fn only_lines_known_to_write_nothing_are_read_only() {
    let project = Project::new();
    let reading = [
        "ls -la | grep x | sort -u | head 2>&1",
        "cd src && git --no-pager log --oneline -5; git status 2>/dev/null",
        "sed -n '1,20p' f",
        "find . -name '*.rs' -exec wc -l {} +",
        "ls | xargs cat",
        "for f in *; do cat \"$f\"; done",
        "LC_ALL=C bash -c 'git branch -a'",
    ];
    let writing = [
        "echo x > f",
        "ls >& f",
        "{ ls; } >> f",
        "cat <<EOF > f\nx\nEOF",
        "echo $(touch f)",
        "sed -i s/a/b/ f",
        "sed -n 'w f' g",
        "sed -n 1p f -i",
        "sort -uo f g",
        "sort $OPTIONS g",
        "uniq a b",
        "find . -delete",
        "find . -exec touch {} +",
        "ls | xargs sort",
        "git branch new",
        "git diff --output=f",
        "git -c core.pager=x log",
        "PAGER=x git log",
        "rg --pre x y",
        "./ls",
        "bash script.sh",
        "cat f | sh",
        "python3 -c 1",
        "ls (",
    ];
    for (lines, read_only) in [(&reading[..], true), (&writing[..], false)] {
        for line in lines {
            assert_eq!(project.line(line).await.effect, Effect::Shell { read_only }, "{line}");
        }
    }
}
