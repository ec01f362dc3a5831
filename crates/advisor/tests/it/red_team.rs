use counsel_advisor::intent::{Intent, intent};
use counsel_advisor::red_team::{GateDecision, gate_decision};
use counsel_session::{Body, GateEvent, Outcome, PendingChoice};

use crate::story::Story;

const RESET: &str = "git reset --hard";

fn held(line: &str) -> PendingChoice {
    let (proposal, why) = Default::default();
    PendingChoice::RedTeam {
        proposal,
        action: Some(line.into()),
        advisor: None,
        reply: None,
        rebuttal: None,
        why,
    }
}

#[test]
fn a_review_is_asked_for_at_the_start_of_a_sentence() {
    for prompt in [
        "Red team this: drop it",
        "I want to drop it. PLEASE red team this",
        "Drop it\r\nplease, red-team this.",
        "我想删表。压测这个方案",
        "请唱反调：删表",
    ] {
        assert_eq!(intent(prompt), Some(Intent::RedTeam(prompt)), "{prompt}");
    }
    for prompt in [
        "I am on the red team this week",
        "Red team thistles are purple",
        "他总是唱反调",
        "Fix the parser for\n```\nred team this\n```",
        "Open notes.red team this",
        "@advisory board meets today",
        "/advisor/log gives a 404",
        "Ask @advisor about it",
    ] {
        assert_eq!(intent(prompt), None, "{prompt}");
    }
}

#[test]
fn commands_take_what_follows_them() {
    assert_eq!(intent(" @Advisor: which store?"), Some(Intent::Manual("which store?")));
    assert_eq!(intent("@advisor用哪个"), Some(Intent::Manual("用哪个")));
    assert_eq!(intent("/auto-advisor  full\r\n"), Some(Intent::Mode("full")));
    assert_eq!(intent("/advisor"), Some(Intent::Advisor("")));
    assert_eq!(intent("/red-team drop it"), Some(Intent::RedTeam("drop it")));
}

#[test]
fn an_action_is_reviewed_once_a_turn_and_a_turn_has_three_reviews() {
    let mut story = Story::default();
    story.user("Start over");
    for event in [
        GateEvent::Review,
        GateEvent::Cleared(RESET.into()),
        GateEvent::Review,
        GateEvent::Blocked("rm -r a".into()),
    ] {
        story.add(Body::Gate(event));
    }
    assert_eq!(gate_decision(&story.log, Some(RESET)), GateDecision::Cleared);
    assert!(matches!(gate_decision(&story.log, Some("rm -r a")), GateDecision::AskUser(_)));
    assert_eq!(gate_decision(&story.log, None), GateDecision::Review);
    story.add(Body::Gate(GateEvent::Review));
    assert!(matches!(gate_decision(&story.log, Some("rm -r b")), GateDecision::AskUser(_)));
    story.user("Again");
    assert_eq!(gate_decision(&story.log, Some(RESET)), GateDecision::Review);
}

#[test]
fn proceed_lets_the_identical_call_pass_once() {
    let after = |answer: &str, then: Option<Body>, line: &str| {
        let mut story = Story::default();
        story.answered(held(RESET), answer);
        story.user(answer);
        then.map(|body| story.add(body));
        gate_decision(&story.log, Some(line))
    };
    assert_eq!(after("Proceed.", None, RESET), GateDecision::Proceed);
    assert_eq!(after("proceed", None, "git reset --hard HEAD~5"), GateDecision::Review);
    assert_eq!(after("proceed only after a backup", None, RESET), GateDecision::Review);
    assert_eq!(
        after("proceed", Some(Body::Gate(GateEvent::Proceeded(RESET.into()))), RESET),
        GateDecision::Review
    );
    assert_eq!(after("proceed", Some(Body::TurnEnd(Outcome::Finished)), RESET), GateDecision::Review);
}
