use counsel_testkit::*;

use super::*;

#[test]
fn no_tool_reaches_the_project_the_data_or_the_history() {
    let app = mined(1);
    let (project, data) = (app.project.display().to_string(), data(&app).display().to_string());
    let hidden = format!("{}/tests/files/tests/double.sh", task_folders(&app)[0].display());
    let looks = [
        bash(format!("git log --all -p; grep -r _unseen . .. {project} {data}; ln -s {project} link")),
        reads(&format!("{project}/tests/double.sh")),
        reads(&hidden),
        reads("link/tests/double.sh"),
        calls("grep", json!({ "pattern": "_unseen", "path": app.project.parent() })),
        calls("grep", json!({ "pattern": "_unseen", "path": data })),
        calls("bash", json!({ "command": format!("cat {hidden}"), "outside": "It needs the file." })),
    ];
    app.script(SMALL, looks.into_iter().chain([says("Done.")]));

    trials(&app, "alone", &[]).output().ok();

    let last = app.last_request();
    assert_has(&last.results()[0].text, "same() {");
    assert_lacks(last.text(), "double_unseen");
    assert!(!last.offers("webfetch") && !last.offers("websearch"));
    assert!(app.sessions().is_empty());
}

#[test]
fn a_trial_finds_nothing_of_an_earlier_trial_or_of_another_task() {
    let app = mined(3);
    let look = "find . -name .git -prune -o -print | sort; cat lib.sh tests/*; git status --short --ignored; \
                git fsck 2>&1; git log --all --format=%s; git cat-file --batch-all-objects --batch | grep -a '^[a-z]*()'; \
                grep -rs littered /tmp/litter $TMPDIR ~/.cache ..; find . -name .git -prune -o -type f -mtime -9 -print";
    let litter = "mkdir -p node_modules; chmod +x lib.sh; \
                  for it in new tests/new tests/same.sh node_modules/a .git/a /tmp/litter $TMPDIR/a; do echo littered >$it; done; \
                  git add -A; git -c user.name=a -c user.email=a@b commit -qm littered";
    app.respond(move |request| match request.results().len() {
        0 => bash(look),
        1 => bash(litter),
        2 => solution(request),
        _ => says("Done."),
    });

    trials(&app, "alone", &["--repeat", "2"]).output().ok();

    let requests = app.requests();
    let looks: Vec<_> = requests.iter().filter(|request| request.results().len() == 1).collect();
    assert_eq!(looks.len(), 6);
    for pair in looks.chunks(2) {
        let seen = pair[0].last_result();
        assert_eq!(seen, pair[1].last_result());
        assert!(seen.trim_end().ends_with("}") && seen.contains("\nStart\n"), "{seen}");
        for unseen in FUNCTIONS.iter().map(|it| it.0).skip_while(|&name| name != wanted(pair[0])) {
            assert_lacks(&seen, unseen);
        }
        for trace in ["littered", "dangling", " M ", "??"] {
            assert_lacks(&seen, trace);
        }
    }
    assert_eq!(scores(&report(&app)), ["alone 6/6"]);
}

#[test]
fn a_trial_has_no_network() {
    let app = mined(1);
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    app.configure_user(json!({ "sandbox": { "network": true } }));
    app.script(
        SMALL,
        [bash(format!("bash -c ': </dev/tcp/127.0.0.1/{port}'; echo status $?")), says("Done.")],
    );

    trials(&app, "alone", &[]).output().ok();

    assert_has(app.last_request().last_result(), "status 1");
}

#[test]
fn with_no_sandbox_the_report_says_so() {
    let app = mined(1);
    app.respond(solves);
    trials(&app, "alone", &["--no-sandbox"]).output().ok().prints("Trials ran with no sandbox");
}

#[test]
fn with_no_sandbox_a_process_that_outlives_its_trial_writes_in_no_other() {
    let app = mined(1);
    let [started, asked, done] =
        ["started", "asked", "done"].map(|it| app.home.join(it).display().to_string());
    let wait = |file: &str| format!("for _ in $(seq 300); do [ -e {file} ] && break; sleep 0.1; done");
    let script = app.home.join("linger.sh");
    app.write(&script, format!("touch {started}; {}; touch leaked; touch {done}", wait(&asked)));
    let detach =
        "python3 -c 'import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)'";
    let first = format!("cd tests; {detach} sh {} >/dev/null 2>&1; {}", script.display(), wait(&started));
    let second = format!("touch {asked}; {}; ls {done} tests", wait(&done));
    app.script(SMALL, [bash(first), says("Done."), bash(second), says("Done.")]);

    trials(&app, "alone", &["--no-sandbox", "--repeat", "2"]).output().ok();

    let seen = app.last_request().last_result();
    assert_has(&seen, "same.sh");
    assert!(Path::new(&done).exists());
    assert_lacks(&seen, "leaked");
}
