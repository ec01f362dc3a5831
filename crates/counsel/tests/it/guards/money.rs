use counsel_testkit::*;

/// `LARGE`'s longest guidance costs about $0.17 with these.
fn room_for_one() -> Value {
    json!({ "model": LARGE, "maxTokens": 4096, "budget": 0.25 })
}

/// Costs just under a dollar from `LARGE`.
fn dear() -> Reply {
    says("Dear advice.").usage(99_590, 100)
}

#[test]
fn advice_whose_usage_was_lost_counts_at_its_estimate() {
    for fault in [Fault::Cut, Fault::Reset] {
        let app = app!();
        app.advise(room_for_one());
        app.script(SONNET, [asks_advisor("One?"), asks_advisor("Two?"), says("Done.")]);
        app.script(LARGE, [says("Use a queue.").then(fault)]);

        app.run("Plan").ok();

        assert_eq!(app.sent_to(LARGE).len(), 1);
        assert_has(app.last_request().last_result(), "budget of $0.25");
    }
}

#[test]
fn advice_that_a_crash_cut_short_counts_at_its_estimate_also_under_a_budget_that_is_set_later() {
    for first_budget in [json!(0.25), Value::Null] {
        let app = app!();
        app.advise(json!({ "model": LARGE, "maxTokens": 4096, "budget": first_budget }));
        app.script(SONNET, [asks_advisor("One?"), asks_advisor("Two?"), says("Done.")]);
        app.script(LARGE, [says("Use").stalled()]);
        let running = app.spawn(["run", "Plan"]);
        app.wait_for_stalls(1);
        running.kill();
        app.advise(room_for_one());

        app.resume("Go on").ok();

        assert_eq!(app.sent_to(LARGE).len(), 1);
        assert_has(app.last_request().last_result(), "budget of $0.25");
    }
}

#[test]
fn the_root_keeps_what_a_deleted_subagent_spent() {
    let app = app!();
    let agents = json!({
        "build": { "advisor": { "model": LARGE, "budget": 1 } },
        "general": { "advisor": { "model": LARGE } },
    });
    app.configure(json!({ "agent": agents }));
    app.script(SONNET, [delegates("general", "Look"), asks_advisor("How?"), says("Looked."), says("Done.")]);
    app.script(LARGE, [dear()]);
    app.run("First").ok();
    let before = app.export();

    app.counsel(["session", "delete", before["children"][0]["info"]["id"].as_str().unwrap()]).ok();

    app.resume("@advisor and now?").exits(1).reports("budget of $1");
    assert_eq!(app.export()["info"]["cost"], before["info"]["cost"]);
}

#[test]
fn a_budget_stays_with_the_session_when_the_agent_changes() {
    let app = app!();
    let agents =
        json!({ "build": { "advisor": { "model": LARGE, "budget": 1 } }, "advisor": { "model": LARGE } });
    app.configure(json!({ "agent": agents }));
    app.script(LARGE, [dear()]);
    app.run("@advisor which store?").ok();

    app.counsel(["run", "--continue", "--agent", "plan", "@advisor and now?"])
        .exits(1)
        .reports("budget of $1");
}

#[test]
fn a_short_cycle_of_calls_stops_whether_they_are_known_or_not_and_in_a_subagent() {
    for (tool, delegated) in [("glob", false), ("unheard_of", false), ("glob", true)] {
        let app = app!();
        let mut count = 0;
        app.respond(move |_| {
            count += 1;
            match count {
                1 if delegated => delegates("general", "Look"),
                _ => calls(tool, json!({ "pattern": (["*.py", "*.md", "*.rs"][count % 3]) })),
            }
        });

        app.counsel(["run", "--auto", "Look around"]).exits(3).reports("keeps repeating");

        assert_eq!(app.requests().len(), 13 + usize::from(delegated), "{tool}");
    }
}
