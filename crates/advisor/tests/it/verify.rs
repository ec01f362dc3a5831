//! The policy of verification.

use counsel_advisor::checkpoint::is_due;
use counsel_advisor::test_files::is_test;
use counsel_advisor::verify::{self, Move, open_objections, review_subject};
use counsel_advisor::{Duty, Policy, reply};
use counsel_config::{Checkpoint, VerifySettings};
use counsel_session::turn::Next;
use counsel_session::*;
use serde_json::{Value, json};

use crate::story::{Story, call};

fn settings(review: bool, takeover: bool, rounds: u32) -> VerifySettings {
    VerifySettings { check: Some("make test".into()), review, takeover, rounds, ..VerifySettings::default() }
}

fn worked() -> Story {
    let mut story = Story::default();
    story.user("Fix it");
    story.ran("edit", json!({}), "", 0);
    story
}

impl Story {
    fn round(&mut self, event: RoundEvent) -> Pos {
        self.add(Body::Round(Round { id: "prt".into(), message_id: "msg".into(), event }))
    }

    fn checked(&mut self, exit: i32) {
        self.checked_with_snapshot(exit, None);
    }

    fn checked_with_snapshot(&mut self, exit: i32, tree: Option<&str>) {
        let start = self.round(RoundEvent::Check { command: "make test".into() });
        self.add(Body::CheckEnd(CheckEnd {
            start,
            status: CheckStatus::Exited(exit),
            output: String::new(),
            disturbed: false,
            tree: tree.map(str::to_owned),
        }));
    }

    fn reviewed(&mut self, claims: &[&str], closed: Value) {
        let objections: Vec<Value> =
            claims.iter().map(|claim| json!({ "severity": "blocking", "claim": claim })).collect();
        let subject = review_subject(&self.log);
        let given = call("review", json!({ "summary": "", "objections": objections, "closed": closed }));
        let reply = reply::of_call(&subject, &given, |_, _| true).expect("a reply");
        self.consulted(Trigger::Verify, subject, reply);
    }

    /// Does what the policy asks for, with a check that always fails, and names each move.
    fn moves_while_failing(&mut self, settings: &VerifySettings) -> Vec<String> {
        let mut moves = Vec::new();
        let takeover = Subject::Takeover { session: "ses".into() };
        loop {
            match verify::next(&self.log, settings, true) {
                Move::Check(_) => self.checked(1),
                Move::Review | Move::CheckIfChanged { .. } => panic!("failing work was reviewed"),
                Move::SendBack(sent_back) => {
                    moves.push(format!(
                        "{} {}",
                        if sent_back.takeover { "advisor" } else { "executor" },
                        sent_back.round
                    ));
                    self.round(RoundEvent::SentBack(sent_back.clone()));
                    if sent_back.takeover {
                        self.consulted(Trigger::Verify, takeover.clone(), Reply::Prose(String::new()));
                    }
                }
                Move::TakeOver => {
                    moves.push("takeover".into());
                    self.consulted(Trigger::Verify, takeover.clone(), Reply::Prose(String::new()));
                }
                Move::Conclude(failure) => {
                    moves.extend(failure);
                    return moves;
                }
            }
        }
    }

    fn open_ids(&self) -> Vec<String> {
        open_objections(&self.log).into_iter().filter_map(|objection| objection.id).collect()
    }
}

#[test]
fn each_model_gets_its_rounds_and_there_is_one_takeover() {
    const FAILED: &str = "the check failed with exit status 1";
    let mut story = worked();
    let moves = story.moves_while_failing(&settings(true, true, 2));
    assert_eq!(moves, ["executor 1", "executor 2", "takeover", "advisor 1", "advisor 2", FAILED]);
    let result = verify::result(&story.log, Some(FAILED.into()), Vec::new());
    assert_eq!((result.rounds, result.takeover, record::record(&story.log).len()), (4, true, 1));

    assert_eq!(worked().moves_while_failing(&settings(false, false, 0)), [FAILED]);
}

#[test]
fn an_executor_with_no_steps_left_is_not_sent_back() {
    let mut story = worked();
    story.checked(1);
    assert_eq!(verify::next(&story.log, &settings(false, true, 3), false), Move::TakeOver);
    assert!(matches!(verify::next(&story.log, &settings(false, false, 3), false), Move::Conclude(Some(_))));
}

#[test]
fn more_work_voids_the_check_and_another_check_does_not_void_the_review() {
    let settings = settings(true, false, 3);
    let mut story = worked();
    story.checked(0);
    assert_eq!(verify::next(&story.log, &settings, true), Move::Review);
    story.reviewed(&[], json!([]));
    story.checked(0);
    assert_eq!(verify::next(&story.log, &settings, true), Move::Conclude(None));

    story.ran("edit", json!({}), "", 0);
    assert_eq!(verify::next(&story.log, &settings, true), Move::Check("make test".into()));
}

#[test]
fn an_approval_stands_until_a_file_may_have_changed_or_the_user_speaks() {
    let move_after = |meanwhile: &dyn Fn(&mut Story)| {
        let mut story = worked();
        story.checked(0);
        story.reviewed(&[], json!([]));
        story.checked(1);
        story.ran("read", json!({}), "", 0);
        meanwhile(&mut story);
        story.checked(0);
        verify::next(&story.log, &settings(true, false, 3), true)
    };
    assert_eq!(move_after(&|_| {}), Move::Conclude(None));
    for snapshot in [Snapshot::Missed, Snapshot::Opened("tree".into())] {
        assert_eq!(move_after(&|story| _ = story.add(Body::Snapshot(snapshot.clone()))), Move::Review);
    }
    assert_eq!(move_after(&|story| _ = story.user("Keep the old name")), Move::Review);
}

#[test]
fn a_check_from_before_the_review_counts_only_if_the_files_are_as_it_left_them() {
    let command = "make test".to_owned();
    for (tree, expected) in [
        (Some("tree"), Move::CheckIfChanged { command: command.clone(), tree: "tree".into() }),
        (None, Move::Check(command)),
    ] {
        let mut story = worked();
        story.checked_with_snapshot(0, tree);
        story.reviewed(&[], json!([]));
        assert_eq!(verify::next(&story.log, &settings(true, false, 3), true), expected);
    }
}

#[test]
fn an_objection_is_closed_only_by_its_id_and_no_number_is_used_twice() {
    let mut story = worked();
    story.reviewed(&["First", "Second"], json!([{ "id": "O1", "as": "fixed" }]));
    story.reviewed(&["Second"], json!([]));
    assert_eq!(story.open_ids(), ["O1", "O2"]);
    story.add(Body::TurnEnd(Outcome::Cancelled));
    let second = story.user("Go on");
    story.reviewed(&["Third"], json!([{ "id": "O1", "as": "withdrawn" }]));
    assert_eq!(story.open_ids(), ["O2", "O3"]);

    story.add(Body::Revert { to: Some(second) });
    story.user("Otherwise");
    story.reviewed(&["Fourth"], json!([]));
    assert_eq!(story.open_ids(), ["O1", "O2", "O4"]);
    story.checked(0);
    assert!(matches!(verify::next(&story.log, &settings(false, false, 3), true), Move::Conclude(Some(_))));
}

#[test]
fn a_review_takes_the_place_of_the_done_checkpoint() {
    let story = worked();
    let duty = |review| {
        let settings = settings(review, false, 3);
        let policy = Policy { checkpoints: &[Checkpoint::Done], most_steps: None, verify: Some(&settings) };
        counsel_advisor::next(&story.log, policy, &Next::Finish)
    };
    assert_eq!(duty(false), Some(Duty::Checkpoint(Checkpoint::Done)));
    assert_eq!(duty(true), Some(Duty::Verify(Move::Check("make test".into()))));
}

#[test]
fn four_failures_among_eight_successive_commands_are_being_stuck() {
    for (exits, is_stuck) in [([1, 0, 2, 0, 3, 0, 0, 4, 0], true), ([1, 0, 2, 0, 3, 0, 0, 0, 4], false)] {
        let mut story = worked();
        for (number, exit) in exits.into_iter().enumerate() {
            story.ran("bash", json!({ "command": format!("try {number}") }), "", exit);
        }
        assert_eq!(is_due(&story.log, Checkpoint::Stuck), is_stuck, "{exits:?}");
    }
}

#[test]
fn tests_are_known_by_their_names() {
    for path in
        ["tests/calc.py", "test_calc.py", "calc_test.go", "src/a.spec.ts", "a/CalcTest.java", "src/tests.rs"]
    {
        assert!(is_test(path), "{path}");
    }
    for path in ["latest.py", "src/contest.rs", "docs/test.md", "attestation/main.go"] {
        assert!(!is_test(path), "{path}");
    }
}
