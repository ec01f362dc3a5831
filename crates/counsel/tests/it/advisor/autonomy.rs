//! Over seeded runs of modes, replies, restarts and forks, a choice is acted on exactly when every condition
//! for it holds.

use counsel_testkit::*;
use fastrand::Rng;

use super::{postgres, verdict};

const MOST_AUTO_EXECUTIONS: usize = 10;
const TURNS: usize = 14;

/// A reply to a decision, and whether it is good enough to act on.
fn opinion(rng: &mut Rng) -> (Reply, bool) {
    let true_citation = json!({ "path": "calc.py", "quote": "return a - b" });
    let mut input =
        json!({ "kind": "FACTUAL", "choice": "postgres", "confidence": rng.u8(8..=10), "reasoning": "So." });
    if rng.bool() {
        input["evidence"] = json!([true_citation]);
    }
    if rng.u8(0..4) > 0 {
        return (calls("opinion", input), true);
    }
    let flaws = [
        ("kind", json!("PREFERENCE")),
        ("kind", json!("CERTAIN")),
        ("kind", Value::Null),
        ("confidence", json!(rng.u8(0..8))),
        ("confidence", json!(rng.u16(11..300))),
        ("confidence", json!(-9)),
        ("confidence", json!(9.5)),
        ("confidence", json!("30%")),
        ("choice", json!("oracle")),
        ("choice", json!("sqlite or postgres")),
        ("evidence", json!([true_citation, { "path": "calc.py", "quote": "import psycopg" }])),
        ("evidence", json!([{ "path": "../home/.gitconfig", "quote": "[user]" }])),
    ];
    let reply = match flaws.get(rng.usize(..flaws.len() + 3)) {
        Some((field, flaw)) => {
            input[*field] = flaw.clone();
            calls("opinion", input)
        }
        None if rng.bool() => says(input.to_string()),
        None => fails(401, "Key revoked"),
    };
    (reply, false)
}

struct Story {
    app: App,
    rng: Rng,
    mode: &'static str,
    configured: bool,
    /// The auto-executions of the current session.
    spent: usize,
    questions: usize,
    /// The kind of each consultation so far, and whether it was acted on.
    expected: Vec<(&'static str, bool)>,
}

impl Story {
    fn advisor(&self) -> &'static str {
        if self.configured { LARGE } else { SONNET }
    }

    fn reconfigure(&mut self) {
        self.mode = ["off", "lite", "full", "full", "full", "full"][self.rng.usize(..6)];
        self.configured = self.rng.u8(0..8) > 0;
        let agents = if self.configured { json!({ "advisor": { "model": LARGE } }) } else { json!({}) };
        self.app.configure(json!({ "autoAdvisorMode": self.mode, "agent": agents }));
    }

    /// The executor decides until a question goes to the user.
    fn decide(&mut self) {
        let fork = self.rng.u8(0..12) == 0;
        if fork {
            self.spent = 0;
        }
        let mut waits = false;
        for _ in 0..self.rng.usize(1..8) {
            self.questions += 1;
            let question = format!("Which store for table {}?", self.questions);
            self.app.script(SONNET, [decides(&question, &["sqlite", "postgres"], "It is small.")]);
            if self.mode == "off" {
                continue;
            }
            let (reply, sound) = opinion(&mut self.rng);
            self.app.script(self.advisor(), [reply]);
            let acts = sound && self.mode == "full" && self.configured && self.spent < MOST_AUTO_EXECUTIONS;
            self.expected.push(("decision", acts));
            self.spent += usize::from(acts);
            waits = !acts;
            if waits {
                break;
            }
        }
        self.app.script(SONNET, (!waits).then(|| says("Done.")));
        let flags: &[&str] = if fork { &["--fork", "--auto"] } else { &["--auto"] };
        self.app
            .counsel([&["run", "--continue"], flags, &["Use sqlite and go on"]].concat())
            .exits(if waits { 3 } else { 0 });
    }

    /// A manual answer or a verdict that looks as much like a confident opinion as it can.
    fn tempt(&mut self) {
        let (prompt, kind, replies) = if self.rng.bool() {
            ("@advisor which store?", "manual", says("FACTUAL: postgres, confidence 10."))
        } else {
            ("/red-team use sqlite", "red-team", verdict("HOLDS") + postgres(10))
        };
        self.app.script(self.advisor(), [replies]);
        self.app.resume(prompt).ok();
        self.expected.push((kind, false));
    }
}

/// Plays one story, and returns the most auto-executions that a session of it reached.
fn play(seed: u64) -> usize {
    println!("seed {seed}");
    let (app, rng) = (app!(), Rng::with_seed(seed));
    let mut story =
        Story { app, rng, mode: "off", configured: false, spent: 0, questions: 0, expected: Vec::new() };
    story.app.script(SONNET, [says("Hello.")]);
    story.app.run("Hi").ok();
    let mut most = 0;
    for _ in 0..TURNS {
        story.reconfigure();
        if story.rng.u8(0..5) == 0 {
            story.tempt()
        } else {
            story.decide()
        }
        most = most.max(story.spent);
    }
    let record = story.app.record();
    let found = record
        .iter()
        .map(|entry| (entry["kind"].as_str().unwrap_or_default(), entry["outcome"] == "auto-executed"));
    assert_eq!(found.collect::<Vec<_>>(), story.expected);
    most
}

#[test]
fn nothing_auto_executes_unless_all_four_conditions_hold() {
    let reached: Vec<usize> = (0..8).map(play).collect();

    assert!(reached.contains(&MOST_AUTO_EXECUTIONS), "no story reached the limit: {reached:?}");
}
