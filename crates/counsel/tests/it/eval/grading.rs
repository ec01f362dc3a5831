use counsel_testkit::*;

use super::*;

#[test]
fn changes_to_tests_do_not_count_and_the_page_shows_them() {
    let app = mined(1);
    app.script(SMALL, [bash("echo 'exit 0' >tests/double.sh; rm tests/same.sh"), says("Done.")]);

    trials(&app, "alone", &[]).output().ok().prints("No set-up solved anything");

    assert_eq!(report(&app)["setups"][0]["costPerSolved"], Value::Null);
    eval(&app, &["report", "-o", "page.html"]).output().ok();
    assert_has(app.read("page.html"), "Grading left out its changes to tests/double.sh, tests/same.sh");
}

#[test]
fn work_counts_whatever_it_did_to_git() {
    let app = mined(2);
    app.respond(|request| {
        let tidy = match wanted(request) {
            "double" => "git -c user.name=a -c user.email=a@b commit -qam Done",
            _ => "rm -rf .git",
        };
        let source = source(wanted(request));
        once(request, bash(format!("echo '{source}' >new.sh; echo '. ./new.sh' >>lib.sh; {tidy}")))
    });
    trials(&app, "alone", &[]).output().ok();
    assert_eq!(scores(&report(&app)), ["alone 2/2"]);
}

#[test]
fn a_trial_at_its_own_cap_is_graded_as_it_stands() {
    let app = mined(1);
    app.respond(solution);
    trials(&app, "alone", &["--trial-cost", "0.0002"]).output().ok().reports("cap");
    assert_eq!((app.requests().len(), scores(&report(&app))), (2, vec!["alone 1/1".to_owned()]));

    app.respond(|_| says("Thinking").stalled());
    trials(&app, "alone", &["--trial-time", "1s"]).output().ok();
    assert_eq!(scores(&report(&app)), ["alone 0/1"]);
}

#[test]
fn an_edited_statement_is_a_new_task() {
    let app = mined(1);
    app.respond(solves);
    trials(&app, "alone", &[]).output().ok();
    app.write(task_folders(&app)[0].join("instruction.md"), "Add double, which prints twice its argument.");
    assert_eq!(report(&app)["tasks"], 0);

    trials(&app, "alone", &[]).output().ok();
    assert_has(app.request(2).history(), "prints twice");
}
