use counsel_advisor::decision::{self, Judgement};
use counsel_advisor::{reply, stats};
use counsel_config::mode::Mode;
use counsel_session::{Body, Decision, PendingChoice, Reply, Spend, Subject, Trigger, record};
use serde_json::{Value, json};

use crate::story::{Story, call};

fn decision(question: &str, labels: [&str; 2]) -> Decision {
    let options = labels.map(|label| json!({"label": label}));
    decision::parse(
        &json!({"question": question, "options": options, "recommendation": labels[0], "reason": "Small."}),
    )
    .expect("a valid decision")
}

fn store() -> Decision {
    decision("Which store?", ["sqlite", "postgres"])
}

fn opinion(kind: &str, choice: &str, confidence: Value, quote: &str) -> Reply {
    let evidence = json!([{"path": "a.txt", "quote": quote}]);
    let input = json!({"kind": kind, "choice": choice, "confidence": confidence, "reasoning": "So.", "evidence": evidence});
    reply::opinion(&call("opinion", input), &store(), |_, quote| quote == "true")
}

#[test]
fn nothing_auto_executes_unless_all_four_conditions_hold() {
    let mut random = fastrand::Rng::with_seed(4);
    let confidences =
        [json!(7), json!(8), json!(9), json!(10), json!(10), json!(30), json!(8.5), json!("high")];
    let mut most = 0;
    for _ in 0..5 {
        let (mut story, mut done) = (Story::default(), 0);
        for _ in 0..400 {
            let mut pick = |all: &[&'static str]| all[random.usize(..all.len())];
            let kind = pick(&["FACTUAL", "FACTUAL", "FACTUAL", "PREFERENCE", "SURE"]);
            let choice = pick(&["postgres", "sqlite", "sqlite", "oracle"]);
            let quote = pick(&["true", "true", "true", "false"]);
            let mode = [Mode::Off, Mode::Lite, Mode::Full, Mode::Full, Mode::Full][random.usize(..5)];
            let (confidence, stand_in) =
                (&confidences[random.usize(..confidences.len())], random.u8(..8) == 0);
            let reply = opinion(kind, choice, confidence.clone(), quote);
            let allowed = (mode == Mode::Full && done < 10)
                && (kind == "FACTUAL" && matches!(confidence.as_u64(), Some(8..=10)))
                && (choice != "oracle" && quote == "true")
                && !stand_in;
            let judged = decision::judge(&story.log, mode, &store(), &reply, stand_in);
            assert_eq!(matches!(judged, Judgement::AutoExecute { .. }), allowed, "{reply:?}");
            if let Judgement::AutoExecute { count, .. } = judged {
                done += 1;
                assert_eq!(count, done);
                story.add(Body::AutoExecute { consultation: 0, count });
            }
        }
        most = most.max(done);
    }
    assert_eq!(most, 10, "the limit was never reached");
}

#[test]
fn a_verdict_or_prose_never_auto_executes() {
    let verdict =
        json!({"verdict": "HOLDS", "attacks": [], "defense": "", "kind": "FACTUAL", "confidence": 10});
    for reply in [reply::verdict(&call("verdict", verdict)), Reply::Prose("FACTUAL. Confidence: 10.".into())]
    {
        let judged = decision::judge(&Story::default().log, Mode::Full, &store(), &reply, false);
        assert!(matches!(judged, Judgement::AskUser { .. }));
    }
}

#[test]
fn a_decision_needs_distinct_options_and_one_of_them_recommended() {
    let with = |labels: &[&str], recommendation| {
        let options: Vec<_> = labels.iter().map(|label| json!({"label": label})).collect();
        decision::parse(
            &json!({"question": "?", "options": options, "recommendation": recommendation, "reason": ""}),
        )
    };
    assert_eq!(with(&["Tabs", "Spaces"], "tabs ").unwrap().recommendation, "Tabs");
    for (labels, recommendation) in
        [(&["a"][..], "a"), (&["a", "A"], "a"), (&["a", " "], "a"), (&["a", "b"], "c")]
    {
        assert!(with(labels, recommendation).is_err(), "{labels:?}");
    }
}

#[test]
fn a_settled_question_keeps_its_answer_and_counts_in_the_stats() {
    let mut story = Story::default();
    story.user("Add storage");
    let reply = opinion("FACTUAL", "Postgres", json!(9), "true");
    let consultation = Some(story.consulted(Trigger::Executor, Subject::Decision(store()), reply));
    assert_eq!(decision::settled(&story.log, &store()), None);
    story.answered(
        PendingChoice::Decision { decision: store(), consultation, why: String::new() },
        "Postgres, and hurry",
    );

    let again = decision("which  store", ["postgres", "files"]);
    assert!(decision::settled(&story.log, &again).unwrap().contains("Postgres, and hurry"));
    assert_eq!(decision::settled(&story.log, &decision("Which store?", ["Apple", "Google"])), None);

    let mut stats = stats::Stats::new(Spend::default());
    record::record(&story.log).iter().for_each(|consultation| stats.add(consultation));
    let decisions = stats.decisions;
    assert_eq!((decisions.disagreed, decisions.by_confidence[&9].user_sided_with_advisor), (1, 1));
}
