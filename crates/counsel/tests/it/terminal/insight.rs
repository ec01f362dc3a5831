//! What the user can see of cost, effort, subagents and checkpoints.

use counsel_api::format::dollars;

use super::*;

/// The words of the line that starts with `start`.
#[track_caller]
fn line(terminal: &Terminal, start: &str) -> String {
    let picture = picture(terminal);
    let found = picture.lines().rfind(|line| line.starts_with(&format!("  {start}")));
    found.expect(&picture).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn cost_is_shown_by_prompt_and_by_model_with_subagents_and_advice() {
    let app = app!();
    app.advise(json!({ "model": LARGE }));
    let step = |reply: Reply| reply.usage(10_000, 1000);
    app.script(
        SONNET,
        [says("Hello."), delegates("explore", "Look"), says("Seen."), asks_advisor("And?")].map(step),
    );
    app.script(SONNET, [step(says("Done."))]);
    app.script(LARGE, [says("Go on.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Greet", "Hello.");
    ask(&terminal, "Work", "Done.");

    ask(&terminal, "/cost", "Total");

    assert_eq!(line(&terminal, "Greet"), "Greet $0.00 $0.045");
    assert!(line(&terminal, "Work").ends_with(&dollars(app.billed() - 0.045)));
    assert_eq!(line(&terminal, "claude-sonnet-4-6"), "claude-sonnet-4-6 5 50k 0% 5k $0.23");
    assert_has(line(&terminal, "large"), "(advice) 1 $");
    assert_eq!(line(&terminal, "Total"), format!("Total {}", dollars(app.billed())));
}

#[test]
fn the_executors_effort_is_changed_and_changed_back() {
    let app = app!();
    app.respond(|request| says(format!("Answer {}.", request.prompts().len())));
    let terminal = open(&app, &[]);
    ask(&terminal, "One", "Answer 1.");

    terminal.enter("/effort");
    terminal.enter("high");
    terminal.wait_for("claude-sonnet-4-6 high");
    ask(&terminal, "Two", "Answer 2.");
    terminal.enter("/effort default");
    ask(&terminal, "Three", "Answer 3.");

    let has_effort = |index: usize| app.request(index).body.to_string().contains("\"effort\":\"high\"");
    assert_eq!([0, 1, 2].map(has_effort), [false, true, false]);
}

#[test]
fn a_subagents_calls_are_shown_on_a_page() {
    let app = app!();
    app.script(
        SONNET,
        [delegates("general", "Count"), bash("echo $((6 * 7)) sheep"), says("Many."), says("Done.")],
    );
    let terminal = open(&app, &[]);
    ask(&terminal, "Delegate", "Done.");
    assert_lacks(terminal.transcript(), "42 sheep");

    terminal.enter("/subagents");
    terminal.enter("");

    terminal.wait_for("42 sheep");
}

#[test]
fn a_checkpoint_shows_its_advice_and_not_its_own_prompt() {
    let app = app!();
    app.advise(json!({ "model": LARGE, "checkpoints": ["done"] }));
    app.script(SONNET, [bash("sed -i s/-/+/ calc.py"), says("Fixed."), says("Bumped.")]);
    app.script(LARGE, [says("Bump __version__ in __init__.py.")]);
    let terminal = open(&app, &[]);

    ask(&terminal, "Fix add", "Bumped.");

    assert_has(terminal.transcript(), "Bump __version__ in __init__.py.");
    for internal in ["<entry", "return a + b", "mode off"] {
        assert_lacks(terminal.transcript(), internal);
    }
}

#[test]
fn context_names_what_fills_it_and_compact_takes_a_focus() {
    let app = app!();
    app.script(SONNET, [bash("seq 6000"), says("Counted.").usage(40_000, 0), says("In short.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Count", "Counted.");

    ask(&terminal, "/context", "Free");
    assert!(picture(&terminal).split("Share\n").nth(1).unwrap().starts_with("  Results of bash"));
    assert_has(line(&terminal, "Used"), "40k");
    ask(&terminal, "/compact the last number", "The context held 40k tokens");

    assert_has(app.last_request().last_message(), "above all: the last number");
}

#[test]
fn the_advisor_thinks_as_hard_as_the_user_says_and_shows_what_it_reads() {
    let (app, latch) = (app!(), Latch::new());
    app.configure(json!({ "agent": { "advisor": { "model": OPUS } } }));
    app.script(OPUS, [reads("calc.py"), says("It subtracts.").after(&latch)]);
    let terminal = open(&app, &[]);
    ask(&terminal, "/effort advisor high", "effort is now high");

    terminal.enter("@advisor Is it right?");

    terminal.wait_for("→ read calc.py");
    latch.release();
    settle(&terminal, "It subtracts.");
    assert_has(app.last_request().body.to_string(), "\"effort\":\"high\"");
    terminal.enter("/effort advisor huge");
    terminal.wait_for("has no effort \"huge\"");
}

#[test]
fn diff_shows_the_deletion_of_a_file_that_the_user_made_between_turns() {
    let app = app!();
    app.script(SONNET, [writes("a.txt", "a\n"), says("Written."), bash("rm mine.txt"), says("Removed.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "Write", "Written.");
    app.write("mine.txt", "my notes\n");
    ask(&terminal, "Tidy", "Removed.");

    terminal.enter("/diff");

    terminal.wait_for("- my notes");
}

#[test]
fn a_reply_that_thinking_cut_off_is_explained_once_with_the_setting() {
    let app = app!();
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": { "advisor": { "model": OPUS } } }));
    app.script(SONNET, [decides("Which?", &["a", "b"], "It is first.")]);
    app.script(OPUS, [thinks("Hm.").stop("max_tokens")]);
    let terminal = open(&app, &["--prompt", "Choose"]);

    terminal.wait_for("You decide");

    assert_eq!(terminal.transcript().matches("agent.advisor.variant").count(), 1);
}

#[test]
fn a_narrow_window_keeps_every_cost() {
    let app = app!();
    app.script(SONNET, [says("Hello.").usage(10_000, 1000)]);
    let terminal = ready(app.command([""; 0]).terminal(24, 40));
    ask(&terminal, "Greet", "Hello.");

    ask(&terminal, "/cost", "Total");

    assert_eq!(line(&terminal, "claude-sonnet-4-6"), "claude-sonnet-4-6 1k $0.045");
}

#[test]
fn the_advisors_effort_is_chosen_from_a_list() {
    let app = app!();
    app.configure(json!({ "agent": { "advisor": { "model": OPUS } } }));
    let terminal = open(&app, &[]);

    terminal.enter("/effort advisor");
    terminal.wait_for("The advisor's effort");

    ask(&terminal, "high", "effort is now high");
}
