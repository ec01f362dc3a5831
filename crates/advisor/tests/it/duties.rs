//! What comes before the turn's own next move.

use counsel_advisor::diff::{Patch, fit};
use counsel_advisor::{Duty, Policy, next};
use counsel_config::Checkpoint;
use counsel_session::turn::Next;
use counsel_session::*;
use serde_json::json;

use crate::story::Story;

fn contest(reply: Option<Reply>) -> Contest {
    Contest {
        proposal: "Drop it".into(),
        action: None,
        advisor: None,
        reply,
        why: String::new(),
        owner: None,
    }
}

#[test]
fn a_failed_verdict_gets_one_rebuttal_and_then_goes_to_the_user() {
    let verdict = Verdict { ruling: Ruling::Fails, attacks: Vec::new(), defense: String::new() };
    let contest = contest(Some(Reply::Verdict(verdict)));
    let mut story = Story::default();
    story.user("Migrate");
    let pos = story.add(Body::Contest(contest.clone()));
    let duty = |story: &Story| next(&story.log, Policy::default(), &Next::Request);

    assert_eq!(duty(&story), Some(Duty::Rebut { pos, contest: contest.clone() }));
    story.add(Body::Rebuttal { contest: pos, text: Some("It is safe.".into()) });
    assert_eq!(duty(&story), Some(Duty::AskUser { pos, contest, rebuttal: Some("It is safe.".into()) }));
    story.add(Body::Resolution { contest: pos });
    assert_eq!(duty(&story), None);
}

#[test]
fn what_was_not_reviewed_goes_straight_to_the_user() {
    let mut story = Story::default();
    story.user("Migrate");
    let pos = story.add(Body::Contest(contest(None)));
    let duty = next(&story.log, Policy::default(), &Next::Finish);
    assert_eq!(duty, Some(Duty::AskUser { pos, contest: contest(None), rebuttal: None }));
}

#[test]
fn done_is_due_once_and_only_with_a_step_left_to_act_on_it() {
    let mut story = Story::default();
    story.user("Fix it");
    story.ran("bash", json!({}), "", 0);
    let policy = Policy { checkpoints: &[Checkpoint::Done], ..Policy::default() };

    assert_eq!(next(&story.log, policy, &Next::Request), None);
    assert_eq!(next(&story.log, Policy { most_steps: Some(1), ..policy }, &Next::Finish), None);
    assert_eq!(next(&story.log, policy, &Next::Finish), Some(Duty::Checkpoint(Checkpoint::Done)));
    story.add(Body::CheckpointSkipped(Trigger::Done));
    assert_eq!(next(&story.log, policy, &Next::Finish), None);
}

#[test]
fn a_diff_shares_its_room_and_names_what_it_leaves_out() {
    let patch = |path: &str, text: Option<String>| Patch { path: path.into(), text };
    let patches = [
        patch("a.lock", Some("+bulk\n".repeat(9000))),
        patch(".env", None),
        patch("calc.py", Some("+fix\n".into())),
    ];

    let diff = fit(&patches, 500);

    assert!(estimate_tokens(&diff) < 600, "{diff}");
    for needed in ["a.lock are cut", ".env changed", "+fix"] {
        assert!(diff.contains(needed), "{diff}");
    }
}
