//! What native advice costs, and what it adds to the context.

use counsel_testkit::*;

use super::{native, next_request};

#[test]
fn a_dear_consultation_outside_the_totals_is_priced_and_its_share_shown() {
    let app = native();
    let passes = [Pass::own(100_000, 0), Pass::advisor(OPUS, 150_000, 0), Pass::own(100_000, 0)];
    app.script(SONNET, [(consults("Use a queue.") + says("Ok.")).passes(passes)]);

    let run = app.run("Plan").ok().omits("partial");

    let last_line = run.stderr.lines().last().unwrap();
    assert_has(last_line, "$1.35");
    assert_has(last_line, "$0.75");
    assert_eq!(app.assistant_messages()[0]["cost"], 1.35);
    app.assert_cost(1.35);
}

#[test]
fn each_of_several_consultations_gets_its_own_iteration() {
    let app = native();
    let blocks =
        consults("One.") + advisor_call() + advisor_error("overloaded") + consults("Two.") + says("Ok.");
    let own = || Pass::own(100, 10);
    let passes = [own(), Pass::advisor(OPUS, 2000, 0), own(), own(), Pass::advisor(OPUS, 4000, 0), own()];
    app.script(SONNET, [blocks.passes(passes)]);

    app.run("Plan").ok();

    assert_eq!(app.recorded(&["advice", "cost"]), ["One. 0.01", "null 0.0", "Two. 0.02"]);
    app.assert_cost(app.billed());
}

#[test]
fn cached_tokens_and_a_dated_id_are_priced_at_the_advisors_rates() {
    let app = native();
    let advisor = Pass::advisor("claude-opus-4-6-20260205", 1000, 100).cached(10_000, 2000);
    app.script(
        SONNET,
        [(consults("Use a queue.") + says("Ok.")).passes([Pass::own(0, 0), advisor, Pass::own(0, 0)])],
    );

    app.run("Plan").ok().omits("partial");

    app.assert_cost((1000.0 * 5.0 + 100.0 * 25.0 + 10_000.0 * 0.5 + 2000.0 * 6.25) / 1e6);
}

#[test]
fn advice_whose_iteration_is_missing_is_unknown_and_not_free() {
    let app = native();
    app.script(SONNET, [(consults("Use a queue.") + says("Ok.")).usage(100, 10)]);

    app.run("Plan").ok().reports("partial");

    assert_eq!(app.recorded(&["cost"]), ["null"]);
}

#[test]
fn a_fork_starts_at_zero_and_its_origin_keeps_its_cost() {
    let app = native();
    app.script(SONNET, [consults("Use a queue.") + says("Ok."), says("Forked.")]);
    app.run("Plan").ok();
    let origin = app.session();

    app.counsel(["run", "--continue", "--fork", "Try"]).ok();

    app.assert_cost(app.ledger()[1].dollars());
    assert_eq!(app.export_of(&origin)["info"]["cost"], app.ledger()[0].dollars());
}

#[test]
fn a_context_that_is_half_full_is_not_compacted_because_of_a_consultation() {
    let app = native();
    let passes = [Pass::own(550_000, 50), Pass::advisor(OPUS, 551_000, 500), Pass::own(551_000, 70)];
    app.script(
        SONNET,
        [(consults("Use a queue.") + bash("ls")).passes(passes), says("Done.").usage(552_000, 9)],
    );

    app.run("Plan").ok().prints("Done.");

    assert!(next_request(&app).extends(&app.request(0)));
    assert_eq!(app.assistant_messages()[0]["tokens"]["input"], 551_000);
}

#[test]
fn a_consultation_cancelled_before_its_resumption_answers_is_unknown_and_not_free() {
    let (app, latch) = (super::native(), Latch::new());
    app.script(SONNET, [advisor_call().paused(), advice("Use a queue.").after(&latch)]);
    let run = app.spawn(["run", "Plan"]);
    latch.reached();

    run.interrupt().exits(130);

    assert_eq!(app.recorded(&["status", "cost"]), ["abandoned null"]);
}
