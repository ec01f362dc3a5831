use counsel_testkit::*;

use super::*;

fn approves() -> Reply {
    calls("review", json!({ "summary": "It is right.", "objections": [] }))
}

#[test]
fn set_ups_go_task_by_task_and_are_compared_on_the_same_ones() {
    let app = mined(3);
    app.respond(|request| match (request.model(), wanted(request)) {
        ("large", _) | (_, "double") => solves(request),
        _ => once(request, bash("true")),
    });

    trials(&app, "alone,strong", &[])
        .output()
        .ok()
        .reports("cannot reliably detect a difference")
        .prints("Not conclusive: 3 tasks are too few");

    let models: Vec<String> =
        app.requests().iter().step_by(2).map(|request| request.model().to_owned()).collect();
    assert_eq!(models, ["small", "large"].repeat(3));
    let report = report(&app);
    assert_eq!(scores(&report), ["alone 1/3", "strong 3/3"]);
    assert_eq!(
        report["comparisons"],
        json!([{ "a": "alone", "b": "strong", "onlyA": 0, "onlyB": 2, "p": 0.5 }])
    );
    let recommended = json!({ "setup": "alone", "config": { "model": SMALL }, "conclusive": false });
    assert_eq!(report["recommendation"], recommended);
}

#[test]
fn the_users_instructions_and_keys_apply_and_their_advisor_does_not() {
    let app = app!();
    app.write("AGENTS.md", "Write plain shell.");
    let advised =
        json!({ "build": { "model": LARGE, "advisor": { "model": LARGE, "checkpoints": ["done"] } } });
    app.configure(json!({ "autoAdvisorMode": "full", "agent": advised, "verify": { "review": true } }));
    commit(&app, "Configure");
    app.write("lib.sh", source("double"));
    app.write("tests/double.sh", ". ./lib.sh\ndouble 3\n");
    commit(&app, "Add double");
    eval(&app, &["mine", "--test", TEST]).output().ok();
    let keyless = json!({ "local": { "options": { "apiKey": null } } });
    app.configure_user(json!({ "provider": keyless, "agent": advised, "verify": { "check": "false" } }));
    app.write(app.data().join("auth.json"), json!({ "local": { "type": "api", "key": KEY } }).to_string());
    app.write(app.home.join(".config/opencode/AGENTS.md"), "Be brief.");
    app.respond(solves);

    trials(&app, "alone", &[]).output().ok();

    assert_eq!((app.sent_to(SMALL).len(), app.requests().len()), (2, 2));
    let request = app.request(0);
    assert_has(request.system(), "Write plain shell.");
    assert_has(request.system(), "Be brief.");
    assert_has(request.header("authorization"), KEY);
    assert!(!request.offers("advisor") && !request.offers("decide"));
}

#[test]
fn advised_consults_before_the_first_edit_and_pays_for_it() {
    let app = mined(1);
    let edit = || writes("lib.sh", &source("double"));
    app.script(SMALL, [reads("lib.sh"), edit(), edit(), says("Done.")]);
    app.script(LARGE, [says("Use arithmetic.")]);

    trials(&app, "advised", &[]).output().ok();

    assert_has(app.last_request().history(), "Use arithmetic.");
    let cost = report(&app)["setups"][0]["cost"].as_f64().unwrap();
    assert!((cost - app.billed()).abs() < 1e-12, "{cost}");
}

#[test]
fn verified_checks_with_the_parents_tests_and_then_reviews() {
    let app = mined(1);
    let (breaks, mends) = (format!("echo '{}' >lib.sh", source("double")), "git show HEAD:lib.sh >>lib.sh");
    app.script(SMALL, [bash(breaks), says("Done."), bash(mends), says("Mended.")]);
    app.script(LARGE, [approves()]);

    trials(&app, "verified", &[]).output().ok();

    let sent_back = app.sent_to(SMALL)[2].last_message();
    assert_has(&sent_back, "tests/same.sh");
    assert_lacks(&sent_back, "tests/double.sh");
    let report = report(&app);
    assert_eq!(scores(&report), ["verified 1/1"]);
    assert!((report["setups"][0]["cost"].as_f64().unwrap() - app.billed()).abs() < 1e-12);
}

#[test]
fn a_review_that_the_provider_drops_is_a_fault() {
    let app = mined(1);
    app.respond(
        |request| if request.model() == "large" { fails(503, "Overloaded") } else { solves(request) },
    );
    trials(&app, "verified", &[]).output().exits(1).reports("a provider's fault ended 1 trial");
}

#[test]
fn a_file_is_a_set_up_as_users_save_it() {
    let app = mined(1);
    app.write("careful.jsonc", format!("\u{feff}{{\r\n  // Mine\r\n  \"model\": \"{LARGE}\",\r\n}}\r\n"));
    app.respond(solves);

    trials(&app, "careful.jsonc", &["--repeat", "2"]).output().ok();

    assert_eq!(app.sent_to(LARGE).len(), 4);
    assert_eq!(scores(&report(&app)), ["careful.jsonc 2/2"]);
}

#[test]
fn another_pair_reuses_only_the_set_ups_that_are_the_same() {
    let app = mined(1);
    app.respond(solves);
    trials(&app, "alone,strong", &[]).output().ok();

    trials(&app, "alone,strong", &["--advisor", REASONER]).output().ok().reports("1 trial to run");

    assert_eq!([SMALL, LARGE, REASONER].map(|model| app.sent_to(model).len()), [2, 2, 2]);
    assert_eq!(scores(&report(&app)), ["alone 1/1", "strong 1/1"]);
}
