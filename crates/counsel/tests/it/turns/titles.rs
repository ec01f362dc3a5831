use counsel_testkit::*;

fn title(app: &App) -> String {
    app.export()["info"]["title"].as_str().unwrap_or_default().to_owned()
}

fn with_small_model() -> App {
    let app = app!();
    app.configure(json!({ "small_model": SMALL }));
    app
}

#[test]
fn the_first_line_of_the_first_prompt_is_the_title_and_a_fork_says_so() {
    let app = app!();
    app.script(SONNET, (0..3).map(|_| says("Ok.")));

    app.run("\n  Fix the adder  \nIt subtracts.").ok();
    app.resume("And the rest").ok();
    assert_eq!(title(&app), "Fix the adder");

    app.counsel(["run", "--continue", "--fork", "Try"]).ok();
    assert_eq!(title(&app), "Fix the adder (fork #1)");
}

#[test]
fn a_long_line_is_shortened_between_characters() {
    let app = app!();
    app.script(SONNET, [says("Ok.")]);

    app.run(&"修复加法".repeat(200)).ok();

    assert!(title(&app).starts_with("修复加法") && title(&app).chars().count() <= 120);
}

#[test]
fn the_small_model_writes_one_title_which_is_paid_for() {
    let app = with_small_model();
    app.script(SONNET, [says("Ok."), says("Ok.")]);
    app.script(SMALL, [says("Adder repair\n")]);

    app.run("Please fix the adder").ok().omits("Adder repair");
    app.resume("And the rest").ok();

    assert_eq!(title(&app), "Adder repair");
    assert!(app.sent_to(SMALL)[0].tool_names().is_empty());
    app.assert_cost(app.billed());
}

#[test]
fn a_small_model_that_fails_leaves_the_first_line_and_does_not_fail_the_run() {
    let app = with_small_model();
    app.script(SONNET, [says("Ok.")]);
    app.script(SMALL, [fails(401, "Key revoked")]);

    app.run("Fix the adder").ok();

    assert_eq!(title(&app), "Fix the adder");
}

#[test]
fn a_given_title_needs_no_model() {
    let app = with_small_model();
    app.script(SONNET, [says("Ok.")]);

    app.counsel(["run", "--title", "Mine", "Fix the adder"]).ok();

    assert_eq!(title(&app), "Mine");
}

#[test]
fn a_name_given_while_the_small_model_thinks_stays() {
    let (app, latch) = (with_small_model(), Latch::new());
    app.script(SONNET, [says("Ok.")]);
    app.script(SMALL, [says("Adder repair").after(&latch)]);
    let server = crate::http::client::Server::start(&app);
    let (session, mut events) = (server.session(), server.events("/event", ""));
    server.begin(&session, "Fix the adder");
    latch.reached();

    server.send(&format!("PATCH {session}"), json!({ "title": "Mine" })).ok();
    latch.release();
    events.until("session.idle");

    assert_eq!(title(&app), "Mine");
}
