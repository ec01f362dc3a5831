//! Sessions that outgrow a window of 40,000 tokens.

use counsel_testkit::*;

use super::{PROTOCOLS, using};

const SUMMARY: &str = "The user wants an importer; the schema is read.";
const BULK: &str = "ballast ";

fn cramped(model: &str, mut config: Value) -> App {
    let app = using(model);
    let (provider, id) = model.split_once('/').expect("provider/model");
    config["provider"][provider]["models"][id]["limit"] = json!({ "context": 40_000, "output": 4096 });
    app.configure_user(config);
    app
}

/// Prose of this many tokens, in a response that reports as much.
fn bulk(tokens: u64) -> Reply {
    says(BULK.repeat(tokens as usize / 2)).usage(3000, tokens)
}

#[test]
fn a_full_context_is_summarised_by_a_request_that_reuses_the_prefix() {
    for model in PROTOCOLS {
        let app = cramped(model, json!({}));
        app.script(
            model,
            [thinks("Hm.") + reads("calc.py"), bulk(35_000), says(SUMMARY), says("Going on."), says("Next.")],
        );
        app.run("Plan the importer").ok();

        app.resume("Now build it").ok().prints("Going on.").omits(SUMMARY);
        app.resume("And test it").ok();

        let (summarising, after) = (app.request(2), app.request(3));
        assert!(summarising.extends(&app.request(1)));
        assert_has(after.history(), SUMMARY);
        assert_has(after.last_message(), "Now build it");
        assert!(!after.history().contains(BULK));
        assert!(app.request(4).extends(&after));
        app.assert_cost(app.billed());
    }
}

#[test]
fn in_mid_turn_the_work_goes_on_with_the_latest_call_and_its_result() {
    let app = cramped(NEW_SONNET, json!({}));
    let latest = thinks("Bound.") + bash("echo latest-$((6 * 7))");
    app.script(
        NEW_SONNET,
        [bulk(25_000) + bash("ls"), latest.clone().usage(37_000, 10), says(SUMMARY), says("Done.")],
    );

    app.run("Build the importer").ok().prints("Done.");

    assert_has(app.last_request().result_of(&latest), "latest-42");
    assert!(!app.last_request().history().contains(BULK));
}

#[test]
fn an_overflow_error_is_answered_by_compacting_and_trying_again() {
    for model in PROTOCOLS {
        let app = using(model);
        app.script(model, [bulk(35_000), overflows(), says(SUMMARY), says("Going on.")]);
        app.run("Plan the importer").ok();

        app.resume("Now build it").ok().prints("Going on.").omits("partial");

        assert_has(app.last_request().history(), SUMMARY);
        assert_has(app.last_request().last_message(), "Now build it");
    }
}

#[test]
fn a_rebuttal_that_overflows_is_written_after_a_compaction() {
    let app = app!();
    app.configure(json!({ "agent": { "advisor": { "model": LARGE } } }));
    app.script(SONNET, [bulk(35_000), overflows(), says(SUMMARY), says("Backups run nightly.")]);
    app.script(LARGE, [judges("FAILS", "There is no backup.", "The data is old.")]);
    app.run("Plan the importer").ok();

    app.resume("/red-team drop the table").ok().prints("Backups run nightly.");

    assert_has(app.last_request().history(), SUMMARY);
    assert_has(app.last_request().history(), "There is no backup.");
}

#[test]
fn a_history_too_long_even_to_summarise_is_still_compacted() {
    let app = app!();
    app.script(
        SONNET,
        (0..8).map(|step| bulk(10_000) + bash(format!("echo {step}"))).chain([says("Planned.")]),
    );
    app.run("Plan the importer").ok();
    app.respond(|request| if request.text().len() > 200_000 { overflows() } else { says(SUMMARY) });

    app.resume("Now build it").ok();

    assert_has(app.last_request().last_message(), "Now build it");
}

#[test]
fn a_response_that_fills_the_window_is_compacted_and_goes_on() {
    let app = app!();
    let full = says("Half a").stop("model_context_window_exceeded");
    app.script(SONNET, [bulk(35_000) + bash("ls"), full, says(SUMMARY), says("Done.")]);

    app.run("Build the importer").ok().prints("Done.");

    assert_has(app.last_request().history(), SUMMARY);
}

#[test]
fn a_compaction_on_request_sends_one_request_and_the_export_keeps_everything() {
    let app = app!();
    app.script(SONNET, [bulk(35_000), says(SUMMARY), says("Going on.")]);
    app.run("Plan the importer").ok();

    app.resume("/compact").ok();
    assert_eq!(app.requests().len(), 2);
    app.resume("Go on").ok();

    assert!(!app.last_request().history().contains(BULK));
    assert_lacks(app.last_request().history(), "/compact");
    assert!(app.export().to_string().contains(BULK));
    assert_eq!(app.assistant_messages()[1]["summary"], true);
}

#[test]
fn advice_is_carried_over_even_if_the_summary_forgets_it() {
    let app = cramped(SONNET, json!({ "agent": { "build": { "advisor": { "model": OPUS } } } }));
    app.script(
        SONNET,
        [consults("Never lock the table.") + bash("ls"), bulk(35_000), says(SUMMARY), says("Ok.")],
    );
    app.run("Plan the importer").ok();

    app.resume("Now build it").ok();

    assert!(app.request(2).extends(&app.request(1)));
    assert_has(app.last_request().history(), "Never lock the table.");
}

#[test]
fn compaction_waits_for_a_pending_call_and_never_parts_it_from_its_result() {
    let app = cramped(SONNET, json!({ "agent": { "build": { "advisor": { "model": OPUS } } } }));
    let passes = [Pass::advisor(OPUS, 38_000, 10), Pass::own(38_000, 10)];
    let answered = (advice("Use a queue.") + bash("pwd")).passes(passes);
    app.script(SONNET, [bulk(35_000) + advisor_call() + bash("ls"), answered, says(SUMMARY), says("Done.")]);

    app.run("Build the importer").ok().prints("Done.");

    assert_eq!(app.request(1).pending_calls().len(), 1);
    assert_has(app.last_request().history(), "Use a queue.");
    assert!(!app.last_request().history().contains(BULK));
}

#[test]
fn advice_that_the_provider_refuses_does_not_block_compaction() {
    let app = cramped(SONNET, json!({ "agent": { "build": { "advisor": { "model": OPUS } } } }));
    let refusal = fails(400, "Advisor tool result content could not be processed.");
    let consulted = advisor_call() + encrypted_advice("c2VhbGVk") + bash("ls");
    app.script(SONNET, [consulted, bulk(35_000), refusal, says(SUMMARY), says("Going on.")]);
    app.run("Plan the importer").ok();

    app.resume("Now build it").ok().prints("Going on.");
}

#[test]
fn a_summary_that_fails_or_is_empty_loses_nothing_and_runs_no_tool() {
    for failure in [fails(401, "Key revoked"), nothing(), bash("touch made")] {
        let app = app!();
        app.script(SONNET, [bulk(35_000)]);
        app.run("Plan the importer").ok();
        app.respond(
            move |request| {
                if request.last_message().contains("Go on") { says("Ok.") } else { failure.clone() }
            },
        );

        app.resume("/compact").exits(1);
        app.resume("Go on").ok();

        assert!(app.last_request().extends(&app.request(0)) && app.last_request().history().contains(BULK));
        assert!(!app.exists("made"));
    }
}

#[test]
fn when_instructions_fill_the_window_it_stops_and_says_so_in_place_of_compacting_for_ever() {
    let app = cramped(SONNET, json!({}));
    app.write("AGENTS.md", BULK.repeat(19_000));
    app.respond(|request| {
        (says("Working.") + bash(format!("echo {}", request.text().len()))).usage(39_000, 10)
    });

    let run = app.run("Hi").exits(1);

    assert_has(run.stderr.to_lowercase(), "instructions");
    assert!(app.requests().len() <= 3, "{} requests", app.requests().len());
}

#[test]
fn with_auto_off_an_overflow_is_an_error_that_names_the_way_out() {
    let app = cramped(SONNET, json!({ "compaction": { "auto": false } }));
    app.script(SONNET, [bulk(35_000), overflows()]);
    app.run("Plan the importer").ok();

    app.resume("Now build it").exits(1).reports("compact");
}

#[test]
fn a_prompt_that_is_too_long_buys_no_summary_and_does_not_end_the_session() {
    for has_history in [false, true] {
        let app = cramped(SONNET, json!({}));
        app.respond(|request| if request.text().len() > 160_000 { overflows() } else { says(SUMMARY) });
        let mut arguments = vec!["run", "Read this"];
        if has_history {
            app.run("Plan the importer").ok();
            arguments.push("--continue");
        }

        app.command(arguments).stdin(BULK.repeat(30_000)).output().exits(1).reports("Shorten");
        assert_eq!(app.requests().len(), 1);

        app.resume("Then just say hello").ok();
        assert_has(app.last_request().last_message(), "just say hello");
    }
}

#[test]
fn a_summary_that_the_output_limit_cut_replaces_nothing() {
    let app = app!();
    let cut = || says("Task: fix the ad").stop("max_tokens");
    app.script(
        SONNET,
        [says("First answer.").usage(60_000, 10), says("Second answer."), cut(), cut(), says("Next.")],
    );
    app.run("First").ok();
    app.resume("Second").ok();

    app.resume("/compact").exits(1).reports("nothing was compacted");

    assert_has(app.last_request().last_message(), "at most 400 words");
    app.resume("Go on").ok();
    assert_has(app.last_request().history(), "First answer.");
    assert_lacks(app.last_request().history(), "fix the ad");
}

#[test]
fn the_open_todos_outlast_a_summary_that_forgets_them() {
    let app = app!();
    let todos =
        calls("todowrite", json!({ "todos": [{ "content": "Mend the fence", "status": "pending" }] }));
    let long = says("Words. ".repeat(9000));
    app.script(SONNET, [todos, long, says("Second answer."), says("A summary."), says("Next.")]);
    app.run("First").ok();
    app.resume("Second").ok();

    app.resume("/compact").ok();

    app.resume("Go on").ok();
    assert_has(app.last_request().history(), "- [pending] Mend the fence");
}

#[test]
fn a_focus_is_taken_from_a_prompt_too() {
    let app = app!();
    app.script(SONNET, [says("Hello."), says(SUMMARY)]);
    app.run("Hi").ok();

    app.resume("/compact the greeting").ok();

    assert_has(app.last_request().last_message(), "above all: the greeting");
}
