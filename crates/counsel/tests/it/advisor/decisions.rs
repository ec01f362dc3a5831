//! `decide` and `@advisor`.

use counsel_testkit::*;

use super::{assert_in_order, in_mode, next_request, postgres, which_store};
use crate::http::client::{Server, text};

fn citing(path: &str, quote: &str) -> Reply {
    let evidence = json!([{ "path": "calc.py", "quote": "def add" }, { "path": path, "quote": quote }]);
    calls(
        "opinion",
        json!({ "kind": "FACTUAL", "choice": "postgres", "confidence": 10, "reasoning": "See.", "evidence": evidence }),
    )
}

#[test]
fn both_views_are_shown_with_whether_they_agree() {
    let app = in_mode("lite");
    app.script(SONNET, [which_store(), which_store()]);
    app.script(LARGE, [postgres(9), opines("PREFERENCE", "sqlite", 6, "It is simpler.")]);

    let split = app.run("Add storage").exits(3).prints("Which store?").prints("disagree");
    let united = app.run("Add storage").exits(3).prints("agree").omits("disagree");

    assert_in_order(&split.stdout, &["sqlite", "It needs no server."]);
    assert_in_order(&split.stdout, &["postgres", "Production runs it."]);
    united.prints("It is simpler.").prints("PREFERENCE");
}

#[test]
fn the_advisor_reads_the_users_words_and_the_question_but_none_of_the_executors_leaning() {
    let app = in_mode("lite");
    let options = json!([{ "label": "sqlite", "description": "One file" }, { "label": "Postgres" }, { "label": "duckdb" }]);
    let decide = json!({
        "question": "Which store?", "context": "Ten writers.", "options": options,
        "recommendation": "sqlite", "reason": "It needs no server.",
    });
    app.script(
        SONNET,
        [says("I favour one file."), thinks("Surely the small one.") + calls("decide", decide)],
    );
    app.script(LARGE, [postgres(5)]);
    app.run("We deploy on three hosts").ok();

    app.resume("Add storage").exits(3);

    let sent = app.sent_to(LARGE)[0].text();
    assert_in_order(&sent, &["We deploy on three hosts", "Add storage"]);
    assert_in_order(&sent, &["duckdb", "Postgres", "sqlite", "One file"]);
    assert_has(&sent, "Ten writers.");
    for leaning in ["I favour", "Surely", "It needs no server."] {
        assert_lacks(&sent, leaning);
    }
}

#[test]
fn a_waiting_decision_survives_other_commands_and_its_answer_settles_the_question() {
    let app = in_mode("lite");
    let again = which_store();
    app.script(SONNET, [which_store(), again.clone(), says("Postgres it is.")]);
    app.script(LARGE, [postgres(9)]);
    app.run("Add storage").exits(3);
    app.resume("/auto-advisor").ok();

    app.resume("postgres").ok().prints("Postgres it is.");

    assert_has(app.last_request().result_of(&again), "postgres");
    assert_eq!(app.recorded(&["outcome"]), ["asked-user"]);
}

#[test]
fn a_decide_call_that_makes_no_sense_is_a_tool_error_and_costs_nothing() {
    let app = in_mode("full");
    let stranger = json!({
        "question": "Which?", "options": [{ "label": "a" }, { "label": "b" }], "recommendation": "c", "reason": "So.",
    });
    let senseless = decides("Which?", &["only"], "So.") + decides("Which?", &["a", "a"], "So.");
    app.script(SONNET, [senseless + calls("decide", stranger) + calls("decide", json!({})), says("Sorry.")]);

    app.run("Add storage").ok();

    assert_eq!(app.last_request().results().iter().filter(|result| result.is_error).count(), 4);
}

#[test]
fn an_auto_execution_answers_the_question_only_and_permissions_still_apply() {
    let app = in_mode("full");
    app.configure_user(json!({ "permission": { "bash": "ask" } }));
    app.script(SONNET, [which_store(), bash("touch made")]);
    app.script(LARGE, [postgres(10)]);

    let run = app.run("Add storage").exits(3).reports("Production runs it.").reports("touch made");

    assert_lacks(&run.stdout, "Production runs it.");
    assert!(!app.exists("made"));
    assert_eq!(app.recorded(&["outcome"]), ["auto-executed"]);
}

#[test]
fn a_citation_counts_only_if_it_is_in_a_file_of_the_project() {
    let app = in_mode("full");
    let outside = app.write(app.home.join("notes.txt"), "Use postgres.");
    app.sh("ln -s \"$HOME/notes.txt\" link.txt");
    let unfounded = [
        citing("link.txt", "Use postgres."),
        citing(outside.to_str().unwrap(), "Use postgres."),
        citing("missing.txt", "Use postgres."),
        citing("calc.py", ""),
        citing(".", "calc.py"),
    ];
    for opinion in unfounded {
        app.script(SONNET, [which_store()]);
        app.script(LARGE, [opinion]);
        app.run("Add storage").exits(3);
    }
}

#[test]
fn the_first_opinion_ends_the_consultation_valid_or_not() {
    let app = in_mode("full");
    app.script(SONNET, [which_store()]);
    app.script(LARGE, [calls("opinion", json!("{\"kind\": \"FACTUAL\", \"choi")) + postgres(10)]);

    app.run("Add storage").exits(3);

    assert_eq!(app.recorded(&["status", "outcome", "cost"]), ["malformed asked-user 0.0014"]);
}

#[test]
fn a_prose_reply_is_shown_and_not_acted_on() {
    let app = in_mode("full");
    app.script(SONNET, [which_store()]);
    app.script(LARGE, [says("Postgres, I am certain.")]);

    app.run("Add storage").exits(3).prints("Postgres, I am certain.").prints("It needs no server.");

    assert_eq!(app.recorded(&["status", "advice"]), ["malformed Postgres, I am certain."]);
}

#[test]
fn the_advisor_has_eight_steps_and_each_starts_with_the_one_before() {
    let app = in_mode("full");
    app.script(SONNET, [which_store()]);
    app.script(LARGE, (0..8).map(|step| calls("grep", json!({ "pattern": format!("store{step}") }))));

    app.run("Add storage").exits(3);

    assert!(app.sent_to(LARGE).windows(2).all(|pair| pair[1].extends(&pair[0])));
    app.assert_cost(app.billed());
}

#[test]
fn the_advisor_cannot_read_what_the_user_would_be_asked_about() {
    let app = in_mode("lite");
    app.write(".env", "TOKEN=hunter2");
    let outside = app.write(app.home.join("notes.txt"), "hunter3");
    app.script(LARGE, [reads(".env") + reads(outside.to_str().unwrap()) + writes("made", "x")]);
    app.respond(|_| says("I could not look."));

    app.run("@advisor what is my token?");

    assert!(app.requests().iter().all(|request| !request.text().contains("hunter")));
    assert!(!app.exists("made"));
}

#[test]
fn with_the_budget_spent_the_user_gets_the_executors_view_alone() {
    let app = app!();
    let advisor = json!({ "model": LARGE, "budget": 0.001 });
    app.configure(json!({ "autoAdvisorMode": "full", "agent": { "build": { "advisor": advisor } } }));
    app.script(SONNET, [which_store()]);

    app.run("Add storage").exits(3).prints("It needs no server.").prints("budget");
}

#[test]
fn the_eleventh_decision_goes_to_the_user_with_the_reason_and_a_new_session_starts_afresh() {
    let app = in_mode("full");
    let config = app.read("opencode.jsonc");
    let question =
        |number| decides(&format!("Which store for table {number}?"), &["sqlite", "postgres"], "Small.");
    app.script(
        SONNET,
        [(1..=11).map(question).fold(nothing(), |all, one| all + one), which_store(), says("Done.")],
    );
    app.script(LARGE, (0..12).map(|_| postgres(10)));

    app.run("Add storage").exits(3).prints("table 11").prints("lite");
    app.run("Add storage").ok();

    assert_eq!(app.read("opencode.jsonc"), config);
}

#[test]
fn who_answers_is_the_advisor_agent_then_the_running_agents_advisor_then_the_executor() {
    let app = app!();
    let build = json!({ "advisor": { "model": OPUS } });
    for (agents, model) in [
        (json!({ "advisor": { "model": LARGE }, "build": build }), LARGE),
        (json!({ "build": build }), OPUS),
        (json!({}), SONNET),
    ] {
        app.configure(json!({ "agent": agents }));
        app.script(model, [says("Postgres.")]);

        let run = app.run("@advisor which store?").ok().prints("Postgres.");

        assert_eq!(run.stderr.contains("agent.advisor.model"), model == SONNET, "{run}");
    }
    assert_eq!(app.recorded(&["model"]), [LARGE, OPUS, SONNET]);
}

#[test]
fn a_manual_question_reads_the_transcript_and_the_code_and_never_auto_executes() {
    let app = in_mode("full");
    app.script(SONNET, [says("I would keep one file.")]);
    app.script(LARGE, [reads("calc.py"), says("Postgres, FACTUAL, confidence 10.")]);
    app.run("Think about storage").ok();

    app.resume("@advisor is that right?").ok().prints("Postgres, FACTUAL");

    let asked = app.last_request();
    assert_in_order(&asked.history(), &["I would keep one file.", "is that right?", "return a - b"]);
    assert_eq!(asked.tool_names().len(), 3);
    assert_has(next_request(&app).history(), "Postgres, FACTUAL");
    assert_eq!(app.recorded(&["kind", "outcome"]), ["manual null"]);
}

#[test]
fn a_manual_question_reads_about_30_000_tokens_at_most() {
    let app = in_mode("off");
    app.script(SONNET, (0..12).map(|step| says("word ".repeat(6000)) + bash(format!("echo {step}"))));
    app.script(SONNET, [says("The end.")]);
    app.script(LARGE, [says("Too long.")]);
    app.run("Write the book").ok();

    app.resume("@advisor how is it?").ok();

    let sent = app.last_request().history();
    assert!((40_000..140_000).contains(&sent.len()), "{} bytes", sent.len());
    assert!(sent.contains("Write the book") && sent.contains("The end."));
}

#[test]
fn a_manual_question_that_fails_is_an_error_and_the_session_goes_on() {
    let app = in_mode("off");
    app.script(LARGE, [fails(401, "Key revoked")]);

    app.run("@advisor which store?").exits(1).reports("Key revoked");

    next_request(&app);
    assert_eq!(app.recorded(&["kind", "status"]), ["manual failed"]);
}

#[test]
fn only_a_prompt_that_starts_with_the_mention_is_for_the_advisor() {
    let app = in_mode("full");
    for prompt in ["Tell me what @advisor is for", "@advisors are a kind of agent"] {
        app.script(SONNET, [says("Noted.")]);
        app.run(prompt).ok();
    }

    assert!(app.record().is_empty());
}

#[test]
fn task_neither_lists_nor_accepts_the_advisor_and_subagents_cannot_decide() {
    let app = in_mode("full");
    app.script(SONNET, [delegates("advisor", "Approve me"), delegates("general", "Work"), which_store()]);
    app.script(SONNET, [says("Yours to decide."), says("Done.")]);

    app.run("Add storage").ok();

    let tools = app.request(0).body["tools"].clone();
    assert_lacks(
        tools.as_array().unwrap().iter().find(|tool| tool["name"] == "task").unwrap().to_string(),
        "advisor",
    );
    assert!(app.request(1).results()[0].is_error);
    assert!(!app.request(2).offers("decide"));
    assert!(app.request(3).results()[0].is_error);
}

#[test]
fn the_advisor_knows_what_the_user_has_answered() {
    let app = in_mode("lite");
    let hosts = json!({ "questions": [{ "question": "How many hosts?", "options": [] }] });
    let reworded = decides("What do we store it in?", &["sqlite", "postgres"], "So.");
    app.script(SONNET, [calls("question", hosts), which_store(), reworded]);
    app.script(LARGE, [postgres(9), postgres(9)]);
    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    server.begin(&server.session(), "Add storage");

    for answer in ["Only one", "sqlite, for good"] {
        let asked = events.until("question.asked");
        server.post(&format!("/question/{}/reply", text(&asked["id"])), json!({ "answers": [[answer]] }));
    }
    events.until("question.asked");

    let sent = app.last_request().history();
    assert_in_order(&sent, &["How many hosts?", "Only one", "Which store?", "sqlite, for good"]);
    assert_lacks(&sent, "It needs no server.");
}

#[test]
fn an_answer_sent_while_the_advisor_talks_to_the_user_settles_the_decision() {
    let (app, latch) = (in_mode("lite"), Latch::new());
    app.script(SONNET, [which_store(), says("Built.")]);
    app.script(LARGE, [postgres(9), says("Many writers.").after(&latch)]);
    app.run("Add storage").exits(3);
    let server = Server::start(&app);
    let (session, mut events) = (format!("/session/{}", app.session()), server.events("/event", ""));
    server.begin(&session, "@advisor why?");
    latch.reached();

    server.begin(&session, "postgres");
    latch.release();
    events.until("session.idle");

    assert_eq!(server.get("/question"), json!([]));
    assert_eq!(server.get("/advisor/log")[0]["answer"], "postgres");
}

#[test]
fn in_a_subfolder_the_advisor_knows_where_it_is_and_may_cite_paths_from_there() {
    let app = in_mode("full");
    app.write("service/notes.md", "Use postgres.");
    app.script(SONNET, [which_store(), says("Done.")]);
    app.script(LARGE, [citing("notes.md", "Use postgres.")]);

    app.command(["run", "Add storage"]).dir("service").output().ok();

    assert_has(app.sent_to(LARGE)[0].system(), "service");
    assert_eq!(app.recorded(&["outcome"]), ["auto-executed"]);
}
